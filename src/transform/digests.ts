import { KubeflowError } from "../errors";
import { containersOf, fullName, type Manifest, parseImage, podSpecOf } from "../manifest";

export type Digests = Readonly<Record<string, string>>;

/** The name under which a lock has an image's digest. Undefined for an image that needs none. */
export function nameToPin(reference: string): string | undefined {
  // Istio's injector puts its own image in place of `auto`.
  return reference.includes("@") || reference === "auto" ? undefined : fullName(parseImage(reference));
}

/** Once a lock has digests, an image that it lacks would be the only one that can change unseen, and is refused. */
export function pinned(reference: string, digests: Digests | undefined): string {
  const name = nameToPin(reference);
  if (!digests || !name) return reference;
  if (Object.hasOwn(digests, name)) return `${reference}@${digests[name]}`;
  throw new KubeflowError(
    `lock: it pins images by digest, and has none for ${reference}.`,
    "Run `pulumi-kubeflow lock --digests --config FILE --out LOCK` again. No part of an image's name may be an Output.",
  );
}

/** Pins the images of workloads. This finds those that a patch has set, since the others have been pinned already. */
export function pinContainers(objects: readonly Manifest[], digests: Digests | undefined): void {
  for (const container of objects.flatMap((object) => containersOf(podSpecOf(object))))
    container.image &&= pinned(container.image, digests);
}
