import { type Blueprint, ownObjects, ownSteps } from "../blueprint/blueprint";
import { append, compareText, containersOf, fullName, isCrd, parseImage, podSpecOf, unique } from "../manifest";
import { nameToPin } from "../transform/digests";
import { visitImages } from "../transform/image-references";
import type { ImageMove } from "../transform/images";

export interface ListedImage extends ImageMove {
  /** Those that name it. */
  components: string[];
  /** From its own name, or from the lock. */
  digest?: string;
}

/** Every image that the platform pulls. `ofVerify` is the one that `verify` runs its jobs in. */
export function imagesOf(blueprint: Blueprint, ofVerify: readonly ImageMove[]): ListedImage[] {
  const digests = blueprint.upstream.release.lock.images ?? {};
  const unpinned = (reference: string): string => {
    const [name, digest] = fullName(parseImage(reference)).split("@");
    return digest && digests[name] !== digest ? `${name}@${digest}` : name;
  };
  const users = new Map<string, string[]>(ofVerify.map(({ target }) => [unpinned(target), ["verify"]]));
  for (const { object, component } of ownSteps(blueprint).filter((step) => !isCrd(step.object))) {
    const note = (reference: string): string => (append(users, unpinned(reference), component), reference);
    visitImages(structuredClone(object), note, blueprint.catalog.podHints);
  }
  const moves = [
    ...blueprint.images.filter(({ source }) => !ofVerify.some((own) => own.source === source)),
    ...ofVerify,
  ];
  const known = new Set(moves.map(({ target }) => unpinned(target)));
  const patchedIn = ownObjects(blueprint)
    .flatMap((object) => containersOf(podSpecOf(object)))
    .flatMap(({ image }) => (image && image !== "auto" && !known.has(unpinned(image)) ? unpinned(image) : []));
  // In a list in a ConfigMap, an image is recognised by its public registry, and so no longer once it has been moved.
  const files = ownSteps(blueprint)
    .filter(({ object }) => object.kind === "ConfigMap")
    .map(({ object, component }) => ({ component, text: JSON.stringify(object.data ?? {}) }));
  const mentioning = (target: string): string[] =>
    files.filter(({ text }) => text.includes(target)).map(({ component }) => component);
  return [...moves, ...unique(patchedIn).map((image) => ({ source: image, target: image }))]
    .map(({ source, target }) => ({
      source,
      target,
      components: unique(users.get(unpinned(target)) ?? mentioning(target)).sort(),
      digest: target.split("@")[1] ?? digests[nameToPin(target) ?? ""],
    }))
    .sort((left, right) => compareText(left.source, right.source));
}
