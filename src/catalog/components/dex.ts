import { KubeflowError } from "../../errors";
import { fingerprint } from "../../manifest/digest";
import type { Loose } from "../../manifest/manifest";
import { editEmbeddedYaml } from "../../manifest/yaml";
import { setSecretValue } from "../credentials";
import { type Definition, mustFind } from "../definition";
import { DEX_IN_CLUSTER, EXAMPLE_USER, loginUrlsOf, staticUsersOf } from "../login";

const EXAMPLE_VARIABLE = "DEX_USER_PASSWORD";

/** Derived from the email, so that adding or removing one user changes no other's password. */
function variableOf(email: string): string {
  return email === EXAMPLE_USER ? EXAMPLE_VARIABLE : `DEX_PASSWORD_${fingerprint(email).toUpperCase()}`;
}

export const dex: Definition<"dex"> = {
  requires: () => ["gateway"],
  build({ users, connectors }, { upstream, site, credentials }) {
    if (connectors.length > 0 && !site.gateway?.hostname) {
      throw new KubeflowError(
        "gateway.hostname: is required with `components.dex.connectors`, because the provider sends browsers back to it.",
      );
    }
    const objects = upstream.objectsOf("dex");
    const client = mustFind(objects, "Secret", "dex-oidc-client");
    const passwords = mustFind(objects, "Secret", "dex-passwords");
    credentials.generate("dex", "clientSecret", { secret: client, key: "OIDC_CLIENT_SECRET" });
    delete passwords.stringData;
    delete passwords.data;
    for (const { email, password } of staticUsersOf(site)) {
      credentials.login("dex", email, { secret: passwords, key: variableOf(email) }, password);
    }
    const secretVariable = (id: string): string => `CONNECTOR_${id.replaceAll("-", "_").toUpperCase()}_SECRET`;
    for (const { id, clientSecret } of connectors) setSecretValue(client, secretVariable(id), clientSecret);

    const { issuer, redirect } = loginUrlsOf(site);
    if (!users && issuer === DEX_IN_CLUSTER) return { objects };
    editEmbeddedYaml(mustFind(objects, "ConfigMap", "dex").data, "config.yaml", (config) => {
      const example = config.staticPasswords?.find((user: Loose) => user.email === EXAMPLE_USER);
      config.issuer = issuer;
      config.staticClients[0].redirectURIs = [redirect];
      config.staticPasswords = staticUsersOf(site).map(({ email }) =>
        email === example?.email
          ? example
          : { email, hashFromEnv: variableOf(email), username: email.split("@")[0], userID: fingerprint(email) },
      );
      config.enablePasswordDB = config.staticPasswords.length > 0;
      if (connectors.length === 0) return;
      config.connectors = connectors.map(({ id, name = id, scopes, ...provider }) => ({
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
    });
    return { objects };
  },
};
