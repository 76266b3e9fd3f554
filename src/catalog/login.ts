import type { Site } from "../config/component-schema";
import { findObject } from "../manifest/identity";
import type { Loose } from "../manifest/manifest";
import { readEmbeddedYaml } from "../manifest/yaml";
import { publicUrlOf } from "./entrance";
import type { Upstream } from "./upstream";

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

/** The entries of `staticPasswords` that the release ships, which a fork may have changed. */
export function shippedUsersOf(upstream: Upstream): Loose[] {
  const maps = upstream.objectsOf("dex", upstream.release, ({ kind }) => kind === "ConfigMap");
  return readEmbeddedYaml(findObject(maps, "ConfigMap", "dex")?.data ?? {}, "config.yaml").staticPasswords ?? [];
}

export function staticUsersOf({ dex }: Site, upstream: Upstream): { email: string; password?: string }[] {
  if (!dex) return [];
  return dex.users ?? (dex.connectors.length === 0 ? shippedUsersOf(upstream).map(({ email }) => ({ email })) : []);
}
