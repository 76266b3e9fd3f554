import type { Manifest } from "../manifest/manifest";
import { editStrings } from "../manifest/walk";

export const DEFAULT_DOMAIN = "cluster.local";

/** Not `istio.io/cluster.local-x` or `my-cluster.local`, which only look alike. */
const DOMAIN = /(?<![\w-])cluster\.local(?![\w-]|\.\w)(\/ns\/)?/g;

/** DNS names follow the cluster's domain, and Istio principals (`<trust domain>/ns/…`) the mesh's trust domain. */
export function applyDomain(objects: readonly Manifest[], clusterDomain: string, trustDomain: string): void {
  if (clusterDomain === DEFAULT_DOMAIN && trustDomain === DEFAULT_DOMAIN) return;
  editStrings(objects, (text, key, holder) => {
    const namesMesh = key === "value" && ["TRUST_DOMAIN", "ISTIO_META_MESH_ID"].includes(holder.name);
    return text.replace(
      DOMAIN,
      (_, principal = "") => (principal || namesMesh ? trustDomain : clusterDomain) + principal,
    );
  });
}
