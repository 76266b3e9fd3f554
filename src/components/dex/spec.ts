import { isDeepStrictEqual } from "node:util";
import { setSecretValue } from "../../blueprint/credentials";
import type { ComponentSpec } from "../../blueprint/spec";
import { KubeflowError } from "../../errors";
import { editEmbeddedYaml, fingerprint, groupOf } from "../../manifest";
import { mustFind } from "../base";
import { gatewayIn } from "../gateway/provides";
import { loginUrlsOf } from "../oauth2-proxy/provides";
import { DEX_IN_CLUSTER, EXAMPLE_USER, shippedUsersOf, type StaticUser, staticUsersOf } from "./provides";
import { type DexConfig, dexSchema, type DexSettings } from "./settings";

const EXAMPLE_VARIABLE = "DEX_USER_PASSWORD";

/** Derived from the email, so that adding or removing one user changes no other's password. */
function variableOf(email: string): string {
  return email === EXAMPLE_USER ? EXAMPLE_VARIABLE : `DEX_PASSWORD_${fingerprint(email).toUpperCase()}`;
}

/** A user's entry in `staticPasswords`. One that the release has keeps its id, on which the user's tokens depend. */
function entryOf(email: string, shipped: readonly StaticUser[], isListed: boolean): StaticUser {
  const own = shipped.find((user) => user.email === email);
  if (!own) return { email, hashFromEnv: variableOf(email), username: email.split("@")[0], userID: fingerprint(email) };
  // The example's password is published, so it never stays. A fork's own hash does, unless the settings name the user.
  return isListed || (own.hash && email === EXAMPLE_USER)
    ? { ...own, hash: undefined, hashFromEnv: variableOf(email) }
    : own;
}

export const dex: ComponentSpec<"Dex", DexSettings, DexConfig> = {
  id: "dex",
  className: "Dex",
  settings: dexSchema,
  presets: ["all-in-one"],
  overlays: [{ path: /^common\/dex\// }],
  isUnneeded: ({ oauth2Proxy }) =>
    typeof oauth2Proxy === "object" && "oidc" in oauth2Proxy && Boolean(oauth2Proxy.oidc),
  requires: () => ["gateway"],
  build({ users, connectors }, { upstream, enabled, credentials }) {
    if (connectors.length > 0 && !gatewayIn(enabled)?.hostname) {
      throw new KubeflowError(
        "gateway.hostname: is required with `components.dex.connectors`, because the provider sends browsers back to it.",
      );
    }
    const objects = upstream.objectsOf("dex");
    const client = mustFind(objects, "Secret", "dex-oidc-client");
    const passwords = mustFind(objects, "Secret", "dex-passwords");
    credentials.generate("dex", "clientSecret", { secret: client, key: "OIDC_CLIENT_SECRET" });
    const shipped = shippedUsersOf(upstream);
    for (const field of ["data", "stringData"]) {
      for (const { hashFromEnv } of shipped) delete passwords[field]?.[hashFromEnv ?? ""];
      if (Object.keys(passwords[field] ?? {}).length === 0) delete passwords[field];
    }
    const entries = staticUsersOf(enabled, upstream).map(({ email, password }) => {
      const entry = entryOf(email, shipped, users !== undefined);
      if (entry.hashFromEnv) credentials.login("dex", email, { secret: passwords, key: entry.hashFromEnv }, password);
      return entry;
    });
    const secretVariable = (id: string): string => `CONNECTOR_${id.replaceAll("-", "_").toUpperCase()}_SECRET`;
    for (const { id, clientSecret } of connectors) setSecretValue(client, secretVariable(id), clientSecret);

    const { issuer, redirect } = loginUrlsOf(enabled);
    if (!users && issuer === DEX_IN_CLUSTER && isDeepStrictEqual(entries, shipped)) return { objects };
    editEmbeddedYaml(mustFind(objects, "ConfigMap", "dex").data, "config.yaml", (config) => {
      config.issuer = issuer;
      config.staticClients[0].redirectURIs = [redirect];
      config.staticPasswords = entries;
      config.enablePasswordDB = config.staticPasswords.length > 0;
      if (connectors.length === 0) return;
      const others = (config.connectors ?? []).filter(
        (each: { id: string }) => !connectors.some(({ id }) => id === each.id),
      );
      const own = connectors.map(({ id, name = id, scopes, ...provider }) => ({
        type: "oidc",
        id,
        name,
        // Dex expands variables in a connector's settings, which keeps the secret out of this ConfigMap.
        config: {
          issuer: provider.issuer,
          clientID: provider.clientId,
          clientSecret: `$${secretVariable(id)}`,
          redirectURI: `${issuer}/callback`,
          scopes,
        },
      }));
      config.connectors = [...others, ...own];
    });
    return { objects };
  },
  facts: { namespaces: ["auth"] },
  // Dex keeps its tokens and signing keys as custom resources.
  isBookkeeping: (object) => groupOf(object) === "dex.coreos.com",
};
