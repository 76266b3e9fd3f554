/** Registries that their owners have closed, each with the one that holds the same images under the same tags. */
const RETIRED: Readonly<Record<string, string>> = {
  "gcr.io/istio-release": "docker.io/istio",
  "registry.istio.io/release": "docker.io/istio",
};

/** Where an image, or a hub that images are named under, can still be pulled from. */
export function outOfRetirement(reference: string): string {
  const retired = Object.keys(RETIRED).find((prefix) => `${reference}/`.startsWith(`${prefix}/`));
  return retired ? RETIRED[retired] + reference.slice(retired.length) : reference;
}
