import type { Site } from "../config/component-schema";
import { publicUrlOf } from "./entrance";

export const EXAMPLE_USER = "user@example.com";
export const DEX_IN_CLUSTER = "http://dex.auth.svc.cluster.local:5556/dex";

/** What Dex, oauth2-proxy and Istio must agree on. */
export interface LoginUrls {
  issuer: string;
  redirect: string;
}

/**
 * Relative redirects work through a port forward, so they stay until something needs a public address: HTTPS, or a
 * provider that sends the browser back.
 */
export function loginUrlsOf(site: Site): LoginUrls {
  const direct = site.oauth2Proxy?.oidc;
  const isPublic = direct || site.gateway?.tls || site.dex?.connectors.length;
  const base = (isPublic && publicUrlOf(site)) || "";
  return { issuer: direct?.issuer ?? (base ? `${base}/dex` : DEX_IN_CLUSTER), redirect: `${base}/oauth2/callback` };
}

export function staticUsersOf({ dex }: Site): { email: string; password?: string }[] {
  return dex?.users ?? (dex && dex.connectors.length === 0 ? [{ email: EXAMPLE_USER }] : []);
}
