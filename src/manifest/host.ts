import { z } from "zod";

function isIPv4(host: string): boolean {
  return z.ipv4().safeParse(host).success;
}

/** An IPv6 address is kept in brackets, as a URL writes it. */
export function bareHost(host: string): string {
  return host.replace(/^\[|\]$/g, "");
}

export function isAddress(host: string): boolean {
  return isIPv4(host) || z.ipv6().safeParse(bareHost(host)).success;
}

/** Istio takes a name with no dot for a Service's, and a browser sends no server name to an IP address. */
function isDomain(host: string): boolean {
  return host.includes(".") && !isAddress(host);
}

/** What upstream serves models under, for a host that cannot take its place. */
const MODEL_DOMAIN = "example.com";

/** How each program must be told of the public host. `*` stands for a host that the program cannot match by name. */
export const HOST_FORMS = {
  gatewayHost: (host: string): string => (isDomain(host) ? host : "*"),
  subdomains: (host: string): string => (isDomain(host) ? `*.${host}` : "*"),
  routeHost: (host: string): string => (isDomain(host) || isIPv4(host) ? host : "*"),
  modelHost: (host: string): string => (isDomain(host) || isIPv4(host) ? host : MODEL_DOMAIN),
  modelDomain: (host: string): string => (isDomain(host) ? host : MODEL_DOMAIN),
};

/** What follows the host in a URL. A scheme's own port is left out, because clients leave it out of what they sign. */
export const PORT_FORMS = {
  httpPort: (port: string): string => (port === "80" ? "" : `:${port}`),
  httpsPort: (port: string): string => (port === "443" ? "" : `:${port}`),
};
