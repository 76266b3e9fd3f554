import { groupOf } from "./identity";
import type { Manifest } from "./manifest";

export const GATEWAY_API = "gateway.networking.k8s.io";

/** Whether it is an Ingress or an HTTPRoute. Neither has conditions where other kinds do. */
export function isRoute(object: Manifest): boolean {
  return ["networking.k8s.io/Ingress", `${GATEWAY_API}/HTTPRoute`].includes(`${groupOf(object)}/${object.kind}`);
}
