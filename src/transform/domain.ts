import { editStrings, type Manifest } from "../manifest";
import { replacerOf, type Typed } from "./typed-text";

export const DEFAULT_DOMAIN = "cluster.local";

/** Not `istio.io/cluster.local-x` or `my-cluster.local`, which only look alike. */
const DOMAIN = /(?<![\w-])cluster\.local(?![\w-]|\.\w)(?:\/ns\/)?/g;

export function namesDefaultDomain(text: string): boolean {
  return text.search(DOMAIN) >= 0;
}

/**
 * DNS names follow the cluster's domain, and Istio principals (`<trust domain>/ns/…`) the mesh's trust domain. `typed`
 * are values of the user's settings, such as a token's issuer, and stay as they are wherever they have been put.
 */
export function applyDomain(
  objects: readonly Manifest[],
  clusterDomain: string,
  trustDomain: string,
  typed: readonly Typed[] = [],
): void {
  if (clusterDomain === DEFAULT_DOMAIN && trustDomain === DEFAULT_DOMAIN) return;
  const replace = replacerOf(DOMAIN, typed);
  // Upstream's text has the bare domain too, so a value that the user typed is recognised by the key that it is under.
  const keptKeys = typed.filter(({ text }) => text === DEFAULT_DOMAIN).map(({ key }) => key);
  editStrings(objects, (text, key, holder) => {
    if (text === DEFAULT_DOMAIN && key !== "value" && keptKeys.includes(key)) return text;
    const namesMesh = key === "value" && ["TRUST_DOMAIN", "ISTIO_META_MESH_ID"].includes(holder.name);
    return replace(text, (match) =>
      match.replace(DEFAULT_DOMAIN, () => (match !== DEFAULT_DOMAIN || namesMesh ? trustDomain : clusterDomain)),
    );
  });
}
