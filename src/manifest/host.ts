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
export function isDomain(host: string): boolean {
  return host.includes(".") && !isAddress(host);
}

/**
 * Upstream's domain for models. It stays when the platform's own host cannot be used for them, as an IP address cannot.
 */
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

export const CLOUD_STORAGE = "storage.googleapis.com";

/** Undefined unless the host is one that Amazon's SDK would choose for S3 by itself. */
export function amazonHostOf(host: string): { region?: string } | undefined {
  const match = /^s3(?:[.-]([a-z]{2}(?:-[a-z]+)+-\d+))?\.amazonaws\.com(?:\.cn)?$/.exec(host);
  return match ? { region: match[1] } : undefined;
}

/** What follows from an object store's host. S3 clients sign for `us-east-1` where a store has no regions. */
export const STORE_FORMS = {
  bucketRegion: (host: string): string => amazonHostOf(host)?.region ?? "us-east-1",
};
