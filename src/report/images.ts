import { type Blueprint, ownSteps } from "../blueprint/blueprint";
import {
  append,
  compareText,
  containersOf,
  fullName,
  isCrd,
  needsFilling,
  parseImage,
  podSpecOf,
  unique,
} from "../manifest";
import { nameToPin } from "../transform/digests";
import { type ImageVisitor, visitImages } from "../transform/image-references";
import { type ImageMove, suffixesFor } from "../transform/images";

export interface ListedImage extends ImageMove {
  /** Those that name it. */
  components: string[];
  /** From its own name, or from the lock. */
  digest?: string;
}

/** Every image that the platform pulls. `ofVerify` are those that `verify` runs its jobs in. */
export function imagesOf(blueprint: Blueprint, ofVerify: readonly ImageMove[]): ListedImage[] {
  const digests = blueprint.upstream.release.lock.images ?? {};
  const unpinned = (reference: string): string => {
    const [name, digest] = fullName(parseImage(reference)).split("@");
    return digest && digests[name] !== digest ? `${name}@${digest}` : name;
  };
  const steps = ownSteps(blueprint).filter(({ object }) => !isCrd(object));
  const users = new Map<string, string[]>(ofVerify.map(({ target }) => [unpinned(target), ["verify"]]));
  const pulled = new Set<string>();
  for (const { object, component } of steps) {
    const note: ImageVisitor = (reference, isPulled, retagging) => {
      for (const name of ["", ...suffixesFor(reference, retagging)].map((suffix) => unpinned(reference + suffix))) {
        append(users, name, component);
        if (isPulled) pulled.add(name);
      }
      return reference;
    };
    visitImages(structuredClone(object), note, blueprint.catalog.podHints);
  }
  const moves = [
    ...blueprint.images.filter(({ source }) => !ofVerify.some((own) => own.source === source)),
    ...ofVerify,
  ];
  const known = new Set(moves.map(({ target }) => unpinned(target)));
  const inWorkloads = steps
    .flatMap(({ object }) => containersOf(podSpecOf(object)))
    .flatMap(({ image }) => (image && image !== "auto" ? unpinned(image) : []));
  // Of the images that a patch sets, a lock pins only those of workloads.
  const patchedIn = unique([...inWorkloads, ...pulled])
    .filter((image) => !known.has(image))
    .map((image): ImageMove => ({ source: image, target: image, keepsTag: !inWorkloads.includes(image) }));
  // In a list in a ConfigMap, an image is recognised by its public registry, and so no longer once it has been moved.
  const files = steps
    .filter(({ object }) => object.kind === "ConfigMap")
    .map(({ object, component }) => ({ component, text: JSON.stringify(object.data ?? {}) }));
  const mentioning = (target: string): string[] =>
    files.filter(({ text }) => text.includes(target)).map(({ component }) => component);
  const requested = JSON.stringify(blueprint.meshRequests.flatMap(({ objects }) => objects));
  // An image that nothing names any more has been patched away. One whose name is not known yet cannot be searched for.
  const isNamed = ({ target, components }: ListedImage): boolean =>
    components.length > 0 || needsFilling(target) || requested.includes(target);
  return [...moves, ...patchedIn]
    .map(({ source, target, keepsTag }) => ({
      source,
      target,
      components: unique(users.get(unpinned(target)) ?? mentioning(target)).sort(),
      digest: target.split("@")[1] ?? (keepsTag ? undefined : digests[nameToPin(target) ?? ""]),
      ...(keepsTag && { keepsTag }),
    }))
    .filter(isNamed)
    .sort((left, right) => compareText(left.source, right.source));
}

/** The images whose digests a lock must have. Those that a patch replaces are among them, since pinning comes first. */
export function namesToPin(blueprint: Blueprint, ofVerify: readonly ImageMove[]): string[] {
  const all = [...blueprint.images, ...imagesOf(blueprint, ofVerify)];
  return unique(all.flatMap(({ target, keepsTag }) => (keepsTag ? [] : (nameToPin(target) ?? [])))).sort();
}
