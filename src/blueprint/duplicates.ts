import { isDeepStrictEqual } from "node:util";
import { KubeflowError } from "../errors";
import { groupBy, groupOf, idOf, keyOf, type Manifest, mustGet, stableId } from "../manifest";
import type { Owned } from "../plan/model";

/** Gives each object one owner: the first. Two that differ are an error, since either choice would lose something. */
export function dropDuplicates(
  entries: readonly Owned[],
  settled: readonly Owned[],
  originOf: (object: Manifest) => string | undefined,
): Owned[] {
  const seen = new Map(settled.map((entry) => [keyOf(entry.object), entry]));
  const where = ({ object, component }: Owned): string => originOf(object) ?? `the component ${component}`;
  const problems: string[] = [];
  // An object that is to be written wins over a description of the same object as somebody else's, so those go first.
  const ordered = [...entries.filter(({ external }) => !external), ...entries.filter(({ external }) => external)];
  const kept = ordered.filter((entry) => {
    const first = seen.get(keyOf(entry.object));
    if (!first) return seen.set(keyOf(entry.object), entry);
    if (!entry.external && (first.external || !isDeepStrictEqual(first.object, entry.object))) {
      problems.push(`${idOf(entry.object)}: in ${where(first)} and in ${where(entry)}.`);
    }
    return false;
  });
  if (problems.length === 0) return kept;
  throw new KubeflowError(
    "These objects are declared twice, with different content:",
    ...problems,
    "Keep one of each, and make changes to it with `patches`.",
  );
}

/** A resource is named without kustomize's hash, so users' objects that differ in nothing else must keep theirs. */
export function markTwins(entries: readonly Owned[]): Owned[] {
  const identityOf = ({ object }: Owned): string => `${stableId(object)} ${groupOf(object)}`;
  const usersOwn = entries.filter(({ isUsers }) => isUsers);
  const groups = groupBy(usersOwn, identityOf);
  return entries.map((entry) =>
    entry.isUsers && mustGet(groups, identityOf(entry)).length > 1 ? { ...entry, hasTwin: true } : entry,
  );
}

/** The id in a Pulumi resource's name. If it changed for the same object, Pulumi would delete that object. */
export function resourceIdOf({ object, hasAssumedNamespace, formerNamespace, hasTwin }: Owned): string {
  const namespace = hasAssumedNamespace ? undefined : (formerNamespace ?? object.metadata.namespace);
  return (hasTwin ? idOf : stableId)({ ...object, metadata: { ...object.metadata, namespace } });
}
