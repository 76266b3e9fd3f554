import { parseAddress } from "../../config/address";
import type { Common } from "../../config/common";
import { refuseUnless } from "../../config/unsafe";
import { PORT_FORMS } from "../../manifest";
import type { GatewayConfig } from "./settings";

const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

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

export function addressOf(gateway: GatewayConfig): PublicAddress {
  const { hostname, tls, front, serviceType = "ClusterIP" } = gateway;
  const { host, port = gateway.port } = (hostname && parseAddress(hostname)) || {};
  const scheme = tls ? "https" : "http";
  const endsTls = tls !== undefined && !tls.external && !front;
  return { scheme, host, port: port === defaultPortOf({ scheme }) ? undefined : port, endsTls, serviceType };
}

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

export function refusePlainHttp(gateway: GatewayConfig, common: Common): void {
  const { hostname = "", tls } = gateway;
  const address = addressOf(gateway);
  const isLoopback = address.serviceType === "ClusterIP" && LOOPBACK.includes(address.host ?? "");
  if (tls || !isExposed(address) || isLoopback || parseAddress(hostname)?.scheme === "http") return;
  refuseUnless(
    common,
    "plainHttp",
    "gateway.tls: is required, because passwords and tokens would reach this gateway unencrypted.",
    "Set it, with `{ external: true }` if TLS ends in front. If you mean plain HTTP, start `hostname` with http://.",
  );
}
