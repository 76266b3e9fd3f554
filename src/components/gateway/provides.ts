import { type EnabledComponents, settingsReader } from "../../blueprint/spec";
import type { Labels } from "../../manifest";
import { istioIn, meshNamespaceOf } from "../istio/provides";
import { addressOf, isExposed, type PublicAddress, urlOf } from "./address";
import type { GatewayConfig } from "./settings";
import type { WithoutMesh } from "./without-mesh";

export { addressOf, urlOf } from "./address";
export { FRONTS, frontOf, providersOf } from "./front";
export type { GatewaySettings } from "./settings";
export { refuseOpenFront, settleMesh, withOrWithoutMesh, type WithoutMesh } from "./without-mesh";

export const gatewayIn = settingsReader<GatewayConfig>("gateway");

/** The proxy pods that serve the gateway. */
export interface Ingress {
  namespace: string;
  service: string;
  serviceAccount: string;
  /** Undefined for Istio's default labels. */
  selector?: Labels;
}

/** How the platform is reached, with every default filled in. */
export interface ResolvedGateway {
  name: string;
  namespace: string;
  address: PublicAddress;
  ingress: Ingress;
  /** istiod's namespace. */
  meshNamespace: string;
}

export const UPSTREAM_INGRESS = {
  namespace: "istio-system",
  service: "istio-ingressgateway",
  serviceAccount: "istio-ingressgateway-service-account",
};
export const UPSTREAM_GATEWAY = { name: "kubeflow-gateway", namespace: "kubeflow" };

/** Has the proxy's plain HTTP port for callers inside the cluster, where the load balancer must not publish it. */
export const INTERNAL_SERVICE = "istio-ingressgateway-internal";

export function needsInternalService({ serviceType, scheme, endsTls }: PublicAddress): boolean {
  return serviceType === "LoadBalancer" && scheme === "https" && !endsTls;
}

/** The address of a port forward to the Service's port 443, or to its port 80 if the pods end no TLS. */
export function forwardedUrlOf({ endsTls }: PublicAddress): string {
  return endsTls ? "https://localhost:8443" : "http://localhost:8080";
}

/** Where an ACME server asks, over plain HTTP and with no login, for proof that the host is ours. */
export const ACME_CHALLENGE = "/.well-known/acme-challenge/";

/** Whether the gateway's pods are ours to run. */
export function ownsIngress(enabled: EnabledComponents): boolean {
  return !istioIn(enabled)?.existing && !gatewayIn(enabled)?.ingress;
}

export function gatewayOf(enabled: EnabledComponents): ResolvedGateway {
  const [gateway = {}, istio] = [gatewayIn(enabled), istioIn(enabled)];
  const meshNamespace = meshNamespaceOf(enabled);
  const ingress = {
    namespace: gateway.ingress?.namespace ?? meshNamespace,
    service: gateway.ingress?.service ?? UPSTREAM_INGRESS.service,
    serviceAccount: gateway.ingress?.serviceAccount ?? UPSTREAM_INGRESS.serviceAccount,
    selector: gateway.ingress?.selector,
  };
  return {
    name: gateway.name ?? UPSTREAM_GATEWAY.name,
    namespace: gateway.namespace ?? (istio?.scopeGatewayToNamespace ? ingress.namespace : UPSTREAM_GATEWAY.namespace),
    address: publicAddressOf(enabled),
    ingress,
    meshNamespace,
  };
}

export function publicAddressOf(enabled: EnabledComponents): PublicAddress {
  const alone = Object.values<WithoutMesh | undefined>(enabled).find((each) => each?.withoutMesh?.gateway);
  return addressOf(gatewayIn(enabled) ?? alone?.withoutMesh?.gateway ?? {});
}

/** Undefined without a host name. */
export function publicUrlOf(enabled: EnabledComponents): string | undefined {
  return urlOf(publicAddressOf(enabled));
}

/** The Gateway as `namespace/name`. Undefined while it is called what upstream calls it, and so needs no reference changed. */
export function renamedGatewayOf({ name, namespace }: ResolvedGateway): string | undefined {
  return name === UPSTREAM_GATEWAY.name && namespace === UPSTREAM_GATEWAY.namespace
    ? undefined
    : `${namespace}/${name}`;
}

/** Browsers keep a secure cookie from plain HTTP only on localhost, which is where upstream expects to be reached. */
export function needsInsecureCookies(address: PublicAddress): boolean {
  return address.scheme === "http" && isExposed(address);
}
