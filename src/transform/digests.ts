import { KubeflowError } from "../errors";
import { containersOf, fullName, type Manifest, parseImage, podSpecOf } from "../manifest";

export type Digests = Readonly<Record<string, string>>;

/** The name under which a lock has an image's digest. Undefined for an image that needs none. */
export function nameToPin(reference: string): string | undefined {
  // Istio's injector puts its own image in place of `auto`.
  return reference.includes("@") || reference === "auto" ? undefined : fullName(parseImage(reference));
}

export function lacksDigest(reference: string, digests: Digests | undefined): boolean {
  const name = nameToPin(reference);
  return digests !== undefined && name !== undefined && !Object.hasOwn(digests, name);
}

export const LOCK_AGAIN = "Run `pulumi-kubeflow lock --digests --config FILE --out LOCK` again.";

/** Once a lock has digests, an image that it lacks would be the only one that can change unseen, and is refused. */
export function pinned(reference: string, digests: Digests | undefined): string {
  const name = nameToPin(reference);
  if (!digests || !name) return reference;
  if (Object.hasOwn(digests, name)) return `${reference}@${digests[name]}`;
  throw new KubeflowError(
    `lock: it pins images by digest, and has none for ${reference}.`,
    `${LOCK_AGAIN} No part of an image's name may be an Output.`,
  );
}

/**
 * Pins the images that a patch has set in workloads. Those that are `settled` have been dealt with already. Returns a
 * warning for each of them that the lock should pin and does not.
 */
export function pinContainers(
  objects: readonly Manifest[],
  digests: Digests | undefined,
  settled: readonly { target: string; keepsTag?: boolean }[],
): string[] {
  const unpinned = settled
    .filter(({ target, keepsTag }) => !keepsTag && lacksDigest(target, digests))
    .map(({ target }) => target);
  for (const container of objects.flatMap((object) => containersOf(podSpecOf(object))))
    if (container.image && !unpinned.includes(container.image)) container.image = pinned(container.image, digests);
  return unpinned.map(
    (image) => `lock: it has no digest for ${image}, which is therefore pulled by its tag. ${LOCK_AGAIN}`,
  );
}
