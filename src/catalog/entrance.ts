import type { Site } from "../config/component-schema";
import { type Entrance, UPSTREAM_GATEWAY, UPSTREAM_INGRESS } from "../transform/routes";

export function meshNamespaceOf({ istio }: Site): string {
  return istio?.existing?.namespace ?? UPSTREAM_INGRESS.namespace;
}

/** Whether the gateway's pods are ours to run. */
export function ownsIngress({ istio, gateway }: Site): boolean {
  return !istio?.existing && !gateway?.ingress;
}

export function entranceOf(site: Site): Entrance {
  const { gateway = {}, istio } = site;
  const meshNamespace = meshNamespaceOf(site);
  const ingress = {
    namespace: gateway.ingress?.namespace ?? meshNamespace,
    service: gateway.ingress?.service ?? UPSTREAM_INGRESS.service,
    serviceAccount: gateway.ingress?.serviceAccount ?? UPSTREAM_INGRESS.serviceAccount,
    selector: gateway.ingress?.selector,
  };
  return {
    name: gateway.name ?? UPSTREAM_GATEWAY.name,
    namespace: gateway.namespace ?? (istio?.scopeGatewayToNamespace ? ingress.namespace : UPSTREAM_GATEWAY.namespace),
    hostname: gateway.hostname,
    https: gateway.tls !== undefined,
    ingress,
    meshNamespace,
  };
}

/** Undefined without a host name. */
export function publicUrlOf(site: Site): string | undefined {
  const { https, hostname } = entranceOf(site);
  return hostname && `${https ? "https" : "http"}://${hostname}`;
}
