import type { Common } from "../config/common-schema";
import { suggest } from "../errors";
import { compareText } from "../manifest/identity";
import type { Manifest } from "../manifest/manifest";
import { placeholdersIn } from "../manifest/placeholder";
import { formatPath, groupBy, unique } from "../manifest/walk";
import { fullName, parseImage } from "./image-name";
import { addPullSecrets, followFrontendImage, visitImages } from "./image-sites";
import { outOfRetirement } from "./retired-registries";

export interface ImageMove {
  source: string;
  target: string;
}

function sourceOf(reference: string): string {
  return fullName(parseImage(outOfRetirement(reference)));
}

/** Applies `images`, except to the images that the user `chose`. Returns every image that is pulled, and any problems. */
export function applyImages(
  objects: readonly Manifest[],
  images: Common["images"] = {},
  chose: readonly string[] = [],
): { moves: ImageMove[]; problems: string[] } {
  const { registry, overrides = {}, pullSecrets = [] } = images;
  const keys = new Map(Object.keys(overrides).map((key) => [sourceOf(key), key]));
  const unused = new Set(keys.values());
  const moves = new Map<string, string>();

  const targetOf = (reference: string): string => {
    if (chose.includes(reference) || (registry && reference.startsWith(`${registry}/`))) return reference;
    const name = parseImage(reference);
    const key = keys.get(sourceOf(reference)) ?? keys.get(sourceOf(fullName({ ...name, version: "" })));
    // A private registry keeps the path that the release wrote, so one that is already filled goes on working.
    if (key === undefined) return registry ? `${registry}/${name.path}${name.version}` : outOfRetirement(reference);
    unused.delete(key);
    const keepsVersion = placeholdersIn(overrides[key]).length === 0 && parseImage(overrides[key]).version === "";
    return overrides[key] + (keepsVersion ? name.version : "");
  };
  for (const object of objects) {
    const targets = new Set<string>();
    visitImages(object, (reference, isPulled) => {
      // A file that was rewritten as data is also searched as text.
      if (targets.has(reference)) return reference;
      const target = targetOf(reference);
      if (target !== reference) targets.add(target);
      if (isPulled && target === reference) moves.set(fullName(parseImage(target)), fullName(parseImage(target)));
      else if (isPulled) moves.set(sourceOf(reference), target);
      return target;
    });
    if (pullSecrets.length > 0)
      addPullSecrets(
        object,
        pullSecrets.map((each) => (typeof each === "string" ? each : each.name)),
      );
  }
  if ([...moves].some(([source, target]) => source.includes("/kfp-frontend:") && source !== target))
    followFrontendImage(objects);

  const list = [...moves]
    .map(([source, target]) => ({ source, target }))
    .sort((left, right) => compareText(left.source, right.source));
  const names = unique(list.map(({ source }) => fullName({ ...parseImage(source), version: "" })));
  const clashes = [...groupBy(list, ({ target }) => target)].filter(
    ([target, group]) =>
      registry && group.length > 1 && !Object.values(overrides).some((each) => target.startsWith(each)),
  );
  const problems = [
    ...[...unused].map(
      (key) =>
        `${formatPath(["images", "overrides", key])}: no image has this name. ${suggest(sourceOf(key), names, "`pulumi-kubeflow images` lists them.")}`,
    ),
    ...clashes.map(
      ([target, group]) =>
        `images.registry: ${group.map(({ source }) => source).join(" and ")} would both become ${target}. Move one with \`images.overrides\`.`,
    ),
  ];
  return { moves: list, problems };
}
