import { type Blueprint, ownObjects } from "../../blueprint/blueprint";
import { ApiError, type Cluster, core, named } from "../../cluster/cluster";
import { learnCredentialsOf } from "../../cluster/pods";
import { KubeflowError } from "../../errors";
import { isCrd, type Loose, type Manifest, placeholdersIn, unique } from "../../manifest";

/** Reads every Secret that the platform's objects and logs could repeat, for the cluster's redactor. It fails if it cannot. */
export async function readSecrets(cluster: Cluster, blueprint: Blueprint, pods: readonly Manifest[]): Promise<void> {
  const own = ownObjects(blueprint);
  const names = unique(own.filter(({ kind }) => kind === "Secret").map(({ metadata }) => metadata.name));
  await Promise.all([
    learnCredentialsOf(cluster, [...own, ...pods]),
    // A controller may give each profile a Secret of the same name as the platform's.
    ...names.map((name) => cluster.list(core("Secret"), undefined, { fieldSelector: `metadata.name=${name}` })),
    ...[...blueprint.results.values()]
      .flatMap(({ namedSecrets = [] }) => namedSecrets)
      .map(({ name, namespace }) => cluster.get(named(core("Secret"), name, namespace))),
  ]).catch((cause: unknown) => {
    if (!(cause instanceof ApiError)) throw cause;
    throw new KubeflowError(
      `--bundle: the platform's Secrets cannot be read, so their values cannot be taken out of the logs: ${cause.message}`,
      "Use a kubeconfig that may read them. Nothing was written.",
    );
  });
}

/**
 * A live object without what stands where the plan has a placeholder. Only Pulumi can read an encrypted setting, so its value is
 * learnt from the object, and added to `found` to be hidden elsewhere too.
 */
export function withoutBoundValues(live: Manifest, planned: Manifest, found: string[]): Manifest {
  const hide = (actual: Loose, wanted: Loose): Loose => {
    if (typeof wanted === "string" && placeholdersIn(wanted).length > 0) {
      found.push(...valuesIn(String(actual), wanted));
      return wanted;
    }
    if (typeof actual !== "object" || typeof wanted !== "object" || !actual || !wanted) return actual;
    if (Array.isArray(actual) && Array.isArray(wanted))
      return actual.map((item, at) =>
        hide(item, (item?.name && wanted.find((each) => each?.name === item.name)) || wanted[at]),
      );
    return Object.fromEntries(Object.entries(actual).map(([key, item]) => [key, hide(item, wanted[key])]));
  };
  return isCrd(live) ? live : hide(live, planned);
}

/** The parts of a text that stand for a template's placeholders. If the two do not match, that is the whole text. */
function valuesIn(text: string, template: string): string[] {
  const [first, ...literals] = template.split(/\(\(kubeflow:[^)]*\)\)/);
  if (!text.startsWith(first)) return [text];
  let rest = text.slice(first.length);
  return literals.map((literal, at) => {
    const end = at === literals.length - 1 ? rest.lastIndexOf(literal) : rest.indexOf(literal);
    const value = end < 0 ? rest : rest.slice(0, end);
    rest = rest.slice(value.length + literal.length);
    return value;
  });
}
