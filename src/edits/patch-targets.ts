import type { Common } from "../config/common";
import { KubeflowError, suggest } from "../errors";
import { groupOf, idOf, type Manifest, selects, stableName, unique } from "../manifest";
import type { Owned } from "../plan/model";

type Target = Common["patches"][number]["target"];

function isTargeted(
  object: Manifest,
  { kind, name, namespace, group, labels }: Target,
  formerNamespace?: string,
): boolean {
  const fits = (wanted: string | undefined, ...actual: (string | undefined)[]): boolean =>
    wanted === undefined || actual.includes(wanted);
  const { metadata } = object;
  return (
    fits(kind, object.kind) &&
    fits(name, metadata.name, stableName(object)) &&
    fits(namespace, metadata.namespace, formerNamespace) &&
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
      return `No such object has this name. ${suggest(target.name ?? "", unique(ofKind.map(stableName)), "")}`;
    return `Check its namespace, group and labels against ${named.slice(0, 3).map(idOf).join(", ")}.`;
  };
  return new KubeflowError(`${path}.target: matches no object.`, hint(), "`pulumi-kubeflow plan` lists every object.");
}

/** The objects that a patch is for. To match none is an error. */
export function targetsOf(target: Target, entries: readonly Owned[], path: string): Owned[] {
  const matched = entries.filter(({ object, formerNamespace }) => isTargeted(object, target, formerNamespace));
  if (matched.length > 0) return matched;
  const objects = entries.map(({ object }) => object);
  throw noMatch(path, target, objects);
}
