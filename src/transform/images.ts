import type { Common } from "../config/common";
import { suggest } from "../errors";
import { compareText, formatPath, fullName, groupBy, parseImage, placeholdersIn, unique } from "../manifest";
import type { Manifest } from "../manifest";
import { type Digests, pinned } from "./digests";
import { type ImageVisitor, type PodHints, visitImages } from "./image-references";
import { outOfRetirement } from "./retired-registries";

export interface ImageMove {
  source: string;
  target: string;
}

function sourceOf(reference: string): string {
  return fullName(parseImage(outOfRetirement(reference)));
}

/**
 * Moves upstream's images, except those that the user `chose`. An image in the user's own objects stays, unless an
 * override names it and nothing of upstream's. Returns every image that is pulled, and any problems.
 */
export function applyImages(
  objects: readonly Manifest[],
  images: Common["images"] = {},
  chose: readonly (string | undefined)[] = [],
  usersOwn: readonly Manifest[] = [],
  hints?: PodHints,
  digests?: Digests,
): { moves: ImageMove[]; problems: string[] } {
  const { registry, overrides = {} } = images;
  const keys = new Map(Object.keys(overrides).map((key) => [sourceOf(key), key]));
  const unused = new Set(keys.values());
  const moves = new Map<string, ImageMove>();

  const overrideOf = (reference: string, among: ReadonlySet<string>): string | undefined => {
    const name = parseImage(reference);
    const key = keys.get(sourceOf(reference)) ?? keys.get(sourceOf(name.repository));
    if (key === undefined || !among.has(key)) return undefined;
    unused.delete(key);
    const keepsVersion = placeholdersIn(overrides[key]).length === 0 && parseImage(overrides[key]).version === "";
    return overrides[key] + (keepsVersion ? name.version : "");
  };
  const move = (these: readonly Manifest[], targetOf: (reference: string) => string): void => {
    const visit: ImageVisitor = (reference, isPulled) => {
      const target = targetOf(reference);
      const same = fullName(parseImage(reference));
      const found = target === reference ? { source: same, target: same } : { source: sourceOf(reference), target };
      if (isPulled) moves.set(`${found.source} ${found.target}`, found);
      return isPulled ? pinned(target, digests) : target;
    };
    for (const object of these) visitImages(object, visit, hints);
  };
  const everyKey = new Set(unused);
  move(objects, (reference) => {
    if (chose.includes(reference) || (registry && reference.startsWith(`${registry}/`))) return reference;
    const { path, version } = parseImage(reference);
    // A private registry keeps the path that the release wrote, so one that is already filled goes on working.
    return overrideOf(reference, everyKey) ?? (registry ? `${registry}/${path}${version}` : outOfRetirement(reference));
  });
  const spareKeys = new Set(unused);
  move(usersOwn, (reference) => overrideOf(reference, spareKeys) ?? reference);

  const list = [...moves.values()].sort((left, right) => compareText(left.source, right.source));
  const names = unique(list.map(({ source }) => fullName({ ...parseImage(source), version: "" })));
  const clashes = [...groupBy(list, ({ target }) => target)].filter(
    ([target, group]) =>
      registry &&
      group.filter(({ source }) => source !== target).length > 1 &&
      !Object.values(overrides).some((each) => target.startsWith(each)),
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
