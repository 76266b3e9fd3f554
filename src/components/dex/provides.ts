import { type EnabledComponents, settingsReader } from "../../blueprint/spec";
import type { Upstream } from "../../blueprint/upstream";
import { findObject, readEmbeddedYaml } from "../../manifest";
import type { Connector, DexConfig } from "./settings";

export const dexIn = settingsReader<DexConfig>("dex");

export const EXAMPLE_USER = "user@example.com";
export const DEX_IN_CLUSTER = "http://dex.auth.svc.cluster.local:5556/dex";

/** Dex marks the email of every user of these connectors as verified. */
const VERIFYING_TYPES = ["ldap", "github", "saml", "microsoft"];

/** The connectors that are told to trust an unverified email, and those whose users must still be refused for one. */
export function emailTrustOf(enabled: EnabledComponents): { trusting: Connector[]; strict: Connector[] } {
  const connectors = dexIn(enabled)?.connectors ?? [];
  const trusting = connectors.filter((each) =>
    "type" in each ? each.config.insecureSkipEmailVerified === true : each.trustUnverifiedEmail,
  );
  const verifies = (each: Connector): boolean => "type" in each && VERIFYING_TYPES.includes(each.type);
  return { trusting, strict: connectors.filter((each) => !trusting.includes(each) && !verifies(each)) };
}

/** An entry of `staticPasswords` in Dex's configuration. */
export type StaticUser = { email: string; groups?: string[] } & Partial<
  Record<"hash" | "hashFromEnv" | "username" | "userID", string>
>;

/** The users that the release ships, which a fork may have changed. */
export function shippedUsersOf(upstream: Upstream): StaticUser[] {
  const maps = upstream.objectsOf("dex", upstream.release, ({ kind }) => kind === "ConfigMap");
  return readEmbeddedYaml(findObject(maps, "ConfigMap", "dex")?.data ?? {}, "config.yaml").staticPasswords ?? [];
}

export function staticUsersOf(enabled: EnabledComponents, upstream: Upstream): NonNullable<DexConfig["users"]> {
  const dex = dexIn(enabled);
  if (!dex) return [];
  return dex.users ?? (dex.connectors.length === 0 ? shippedUsersOf(upstream).map(({ email }) => ({ email })) : []);
}
