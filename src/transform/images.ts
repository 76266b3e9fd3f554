import type { Common } from "../config/common";
import { suggest } from "../errors";
import { compareText, formatPath, fullName, groupBy, parseImage, placeholdersIn, unique } from "../manifest";
import type { Manifest } from "../manifest";
import { type Digests, lacksDigest, pinned } from "./digests";
import { type ImageVisitor, type PodHints, type Raise, type Retagging, visitImages } from "./image-references";
import { outOfRetirement } from "./retired-registries";

export interface ImageMove {
  source: string;
  target: string;
  /** Wherever it is named, a controller may change its tag, so no lock pins it. */
  keepsTag?: boolean;
}

/** The one name of an image, however a release spells it. */
export function sourceOf(reference: string): string {
  return fullName(parseImage(outOfRetirement(reference)));
}

/** The later build that takes the place of one of upstream's images, or else the image itself. */
export function raised(reference: string, raises: readonly Raise[] = []): string {
  const { repository, tag, version } = parseImage(reference);
  if (!tag || version.includes("@")) return reference;
  const raise = raises.find(
    ({ repositories, tags }) => Object.hasOwn(tags, tag) && repositories.test(sourceOf(repository)),
  );
  return raise ? `${repository}:${raise.tags[tag]}` : reference;
}

/** What a controller may add to this image's tag. It leaves an image with no tag, or with a digest, as it is. */
export function suffixesFor(reference: string, retagging: Retagging | undefined): string[] {
  if (!/:[\w.-]+$/.test(reference) || reference.includes("@")) return [];
  return (retagging?.suffixes ?? []).filter((suffix) => !reference.endsWith(suffix));
}

/**
 * Raises and moves upstream's images, and writes them in full, except those that the user `chose`. An image in the user's own objects stays, unless an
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
  const note = (source: string, target: string, keepsTag: boolean): void => {
    const key = `${source} ${target}`;
    const isPinnedElsewhere = moves.has(key) && !moves.get(key)?.keepsTag;
    moves.set(key, { source, target, ...(keepsTag && !isPinnedElsewhere && { keepsTag }) });
  };
  const move = (
    these: readonly Manifest[],
    targetOf: (reference: string, isPulled: boolean) => string,
    buildOf = (reference: string): string => reference,
  ): void => {
    const visit: ImageVisitor = (given, isPulled, retagging) => {
      const reference = buildOf(given);
      const written = targetOf(reference, isPulled);
      if (!isPulled) return written;
      const same = fullName(parseImage(reference));
      const [source, target] = written === reference ? [same, same] : [sourceOf(reference), written];
      note(source, target, retagging !== undefined);
      for (const suffix of suffixesFor(written, retagging)) note(source + suffix, target + suffix, true);
      const mayStayLoose = hints?.addedImages.includes(reference) && lacksDigest(written, digests);
      return retagging || mayStayLoose ? written : pinned(written, digests);
    };
    for (const object of these) visitImages(object, visit, hints);
  };
  const everyKey = new Set(unused);
  const targetOfShipped = (reference: string, isPulled: boolean): string => {
    if (chose.includes(reference) || (registry && reference.startsWith(`${registry}/`))) return reference;
    const { path, version } = parseImage(reference);
    // CRI-O refuses a name with no registry. An example keeps its own, because Knative refuses one that was edited.
    const atHome = isPulled ? sourceOf(reference) : outOfRetirement(reference);
    // A private registry keeps the path that the release wrote, so one that is already filled goes on working.
    return overrideOf(reference, everyKey) ?? (registry ? `${registry}/${path}${version}` : atHome);
  };
  // An override that names the release's tag, and a lock that has only that tag's digest, both hold the image where it is.
  move(objects, targetOfShipped, (reference) => {
    const later = raised(reference, hints?.raises);
    if (later === reference || chose.includes(reference) || keys.has(sourceOf(reference))) return reference;
    const isUnpinned = (each: string): boolean => lacksDigest(targetOfShipped(each, true), digests);
    return isUnpinned(later) && !isUnpinned(reference) && !keys.has(sourceOf(later)) ? reference : later;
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
