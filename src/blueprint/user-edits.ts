import type { Common } from "../config/common-schema";
import { KubeflowError, suggest } from "../errors";
import { groupOf, idOf, keyOf, stableName } from "../manifest/identity";
import type { Manifest } from "../manifest/manifest";
import { selects } from "../manifest/selector";
import { unique } from "../manifest/walk";
import { checkManifest } from "../manifest/yaml";
import type { Owned } from "../plan/model";
import { applyPatch } from "../source/patcher";

type Target = Common["patches"][number]["target"];

function isTargeted(object: Manifest, { kind, name, namespace, group, labels }: Target): boolean {
  const fits = (wanted: string | undefined, ...actual: (string | undefined)[]): boolean =>
    wanted === undefined || actual.includes(wanted);
  const { metadata } = object;
  return (
    fits(kind, object.kind) &&
    fits(name, metadata.name, stableName(object)) &&
    fits(namespace, metadata.namespace) &&
    fits(group, groupOf(object)) &&
    selects({ matchLabels: labels }, metadata.labels)
  );
}

function noMatch(path: string, target: Target, objects: Manifest[]): KubeflowError {
  const ofKind = objects.filter((object) => isTargeted(object, { kind: target.kind }));
  const named = ofKind.filter((object) => isTargeted(object, { name: target.name }));
  const hint = (): string => {
    if (ofKind.length === 0)
      return `No object has this kind. ${suggest(target.kind ?? "", unique(objects.map(({ kind }) => kind)), "")}`;
    if (named.length === 0)
      return `No such object has this name. ${suggest(target.name!, unique(ofKind.map(stableName)), "")}`;
    return `Check its namespace, group and labels against ${named.slice(0, 3).map(idOf).join(", ")}.`;
  };
  return new KubeflowError(`${path}.target: matches no object.`, hint(), "`pulumi-kubeflow plan` lists every object.");
}

/** Objects are changed in place, because credentials hold on to their Secrets. */
function replaceContent(object: Manifest, next: Manifest): void {
  if (next === object) return;
  const content = { ...next };
  for (const key of Object.keys(object)) delete object[key];
  Object.assign(object, content);
}

/** Applies `patches`, then `transform`. Either can remove an object. */
export function applyUserEdits(entries: readonly Owned[], { patches, transform }: Common): Owned[] {
  const removed = new Set<Manifest>();
  const remaining = (): Manifest[] =>
    entries.filter(({ object, external }) => !external && !removed.has(object)).map(({ object }) => object);
  patches.forEach(({ target, patch }, at) => {
    const path = `patches[${at}]`;
    const matched = remaining().filter((object) => isTargeted(object, target));
    if (matched.length === 0) throw noMatch(path, target, remaining());
    const results = applyPatch(
      matched,
      patch,
      `${path} on ${matched.length === 1 ? idOf(matched[0]) : `${matched.length} objects`}`,
    );
    const byKey = new Map(results.map((result) => [keyOf(result), result]));
    matched.forEach((object, position) => {
      const result = results.length === matched.length ? results[position] : byKey.get(keyOf(object));
      if (result) replaceContent(object, result);
      else removed.add(object);
    });
  });
  for (const object of transform ? remaining() : []) {
    const where = `transform, given ${idOf(object)}`;
    const result = transform!(object);
    if (result === null) removed.add(object);
    else replaceContent(object, checkManifest(result ?? object, where));
  }
  return entries.filter(({ object }) => !removed.has(object));
}
