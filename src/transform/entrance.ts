import { PORT_FORMS } from "../manifest/host";
import type { Labels } from "../manifest/selector";

/** The proxy pods that serve the gateway. */
export interface Ingress {
  namespace: string;
  service: string;
  serviceAccount: string;
  /** Undefined for Istio's default labels. */
  selector?: Labels;
}

/** Where browsers find the platform. Every route, certificate, redirect, cookie and URL is derived from this. */
export interface PublicAddress {
  scheme: "http" | "https";
  /** Undefined if the gateway answers to any. It may be a placeholder. */
  host?: string;
  /** Undefined for the scheme's own. */
  port?: number;
  /** Whether the proxy pods end TLS themselves. If not, they are sent plain HTTP, whatever the scheme. */
  endsTls: boolean;
  serviceType: "ClusterIP" | "NodePort" | "LoadBalancer";
}

/** How the platform is reached, with every default filled in. */
export interface Entrance {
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

/** Whether anything but a port forward is meant to reach the gateway. */
export function isExposed({ host, serviceType }: PublicAddress): boolean {
  return host !== undefined || serviceType !== "ClusterIP";
}

export function defaultPortOf({ scheme }: Pick<PublicAddress, "scheme">): number {
  return scheme === "https" ? 443 : 80;
}

export function authorityOf(address: PublicAddress, host = address.host): string | undefined {
  return host && host + PORT_FORMS[`${address.scheme}Port`](String(address.port ?? defaultPortOf(address)));
}

/** Undefined without a host. */
export function urlOf(address: PublicAddress, host = address.host): string | undefined {
  return host && `${address.scheme}://${authorityOf(address, host)}`;
}

/** The address of a port forward to the Service's port 443, or to its port 80 if the pods end no TLS. */
export function forwardedUrlOf({ endsTls }: PublicAddress): string {
  return endsTls ? "https://localhost:8443" : "http://localhost:8080";
}
