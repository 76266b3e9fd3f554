import { parseAddress } from "../config/address";
import type { Site } from "../config/component-schema";
import {
  defaultPortOf,
  type Entrance,
  type PublicAddress,
  UPSTREAM_GATEWAY,
  UPSTREAM_INGRESS,
  urlOf,
} from "../transform/entrance";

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
    address: publicAddressOf(site),
    ingress,
    meshNamespace,
  };
}

export function publicAddressOf({ gateway = {} }: Site): PublicAddress {
  const { hostname, tls, serviceType = "ClusterIP" } = gateway;
  const { host, port = gateway.port } = (hostname && parseAddress(hostname)) || {};
  const scheme = tls ? "https" : "http";
  const endsTls = tls !== undefined && !tls.external;
  return { scheme, host, port: port === defaultPortOf({ scheme }) ? undefined : port, endsTls, serviceType };
}

/** Undefined without a host name. */
export function publicUrlOf(site: Site): string | undefined {
  return urlOf(publicAddressOf(site));
}
