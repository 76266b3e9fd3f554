import { isDeepStrictEqual } from "node:util";
import { KubeflowError } from "../../errors";
import { editEmbeddedYaml, fingerprint, groupOf, readEmbeddedYaml, setEnv } from "../../manifest";
import { firstContainer, mustFind, type MemberSpec } from "../base";
import { gatewayIn } from "../gateway/provides";
import { keepCredentials, loginUrlsOf, oauth2ProxyIn } from "../oauth2-proxy/provides";
import { connectorEntry, redirects } from "./connectors";
import { missingCrds } from "./crds";
import { DEX_IN_CLUSTER, EXAMPLE_USER, shippedUsersOf, type StaticUser, staticUsersOf } from "./provides";
import { type DexConfig, dexSchema, type DexSettings } from "./settings";

const METRICS = { port: 5558 };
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

export const dex: MemberSpec<"Dex", DexSettings, DexConfig> = {
  id: "dex",
  className: "Dex",
  settings: dexSchema,
  presets: ["all-in-one"],
  source: { overlays: [{ path: /^common\/dex\// }] },
  isUnneeded: ({ oauth2Proxy }) =>
    typeof oauth2Proxy === "object" && "oidc" in oauth2Proxy && Boolean(oauth2Proxy.oidc),
  requires: () => ["gateway"],
  build({ users, connectors, clientSecret }, { upstream, enabled, credentials, common }) {
    if (connectors.some(redirects) && !gatewayIn(enabled)?.hostname) {
      throw new KubeflowError(
        "gateway.hostname: is required with `components.dex.connectors`, because the provider sends browsers back to it.",
      );
    }
    const objects = upstream.objectsOf("dex");
    keepCredentials(objects);
    // istiod fetches Dex's keys straight after a rollout. If it meets the old pod's address, the gateway waits for a timeout.
    firstContainer(objects, "dex").lifecycle ??= { preStop: { exec: { command: ["sleep", "5"] } } };
    // Dex would otherwise start without a connector that it cannot open, and never try it again.
    if (connectors.length > 0) setEnv(firstContainer(objects, "dex"), "DEX_CONTINUE_ON_CONNECTOR_FAILURE", "false");
    const client = mustFind(objects, "Secret", "dex-oidc-client");
    const passwords = mustFind(objects, "Secret", "dex-passwords");
    credentials.generate("dex", "clientSecret", { secret: client, key: "OIDC_CLIENT_SECRET" }, clientSecret);
    const shipped = shippedUsersOf(upstream);
    for (const field of ["data", "stringData"]) {
      for (const { hashFromEnv } of shipped) delete passwords[field]?.[hashFromEnv ?? ""];
      if (Object.keys(passwords[field] ?? {}).length === 0) delete passwords[field];
    }
    const entries = staticUsersOf(enabled, upstream).map(({ email, password, groups }, at) => {
      const entry = entryOf(email, shipped, users !== undefined);
      if (entry.hashFromEnv)
        credentials.login(
          "dex",
          email,
          { secret: passwords, key: entry.hashFromEnv },
          password,
          `components.dex.users[${at}].password`,
        );
      return groups ? { ...entry, groups } : entry;
    });

    const { issuer, redirect } = loginUrlsOf(enabled);
    const { data } = mustFind(objects, "ConfigMap", "dex");
    if (common.monitoring)
      editEmbeddedYaml(data, "config.yaml", (config) => (config.telemetry = { http: `0.0.0.0:${METRICS.port}` }));
    // A login begins on one replica and may end on the other, so a fork's storage inside the pod will not do.
    if (common.highAvailability)
      editEmbeddedYaml(data, "config.yaml", (config) => {
        if (["memory", "sqlite3"].includes(config.storage?.type))
          config.storage = { type: "kubernetes", config: { inCluster: true } };
      });
    const crds = readEmbeddedYaml(data, "config.yaml").storage?.type === "kubernetes" ? missingCrds(objects) : [];
    const result = { objects: [...objects, ...crds], mayExist: crds };
    if (!users && connectors.length === 0 && issuer === DEX_IN_CLUSTER && isDeepStrictEqual(entries, shipped))
      return result;
    editEmbeddedYaml(data, "config.yaml", (config) => {
      // With no setting that decides them, the addresses stay the release's, which a fork may have changed.
      if (issuer !== DEX_IN_CLUSTER) [config.issuer, config.staticClients[0].redirectURIs] = [issuer, [redirect]];
      config.staticPasswords = entries;
      config.enablePasswordDB = config.staticPasswords.length > 0;
      if (connectors.length === 0) return;
      const others = (config.connectors ?? []).filter(
        (each: { id: string }) => !connectors.some(({ id }) => id === each.id),
      );
      // By itself, Dex cannot know whether an oauth2-proxy that is made later will ask for groups.
      const needsGroups = !oauth2ProxyIn(enabled) || oauth2ProxyIn(enabled)?.allowedGroups !== undefined;
      const own = connectors.map((connector, at) =>
        connectorEntry(connector, at, { issuer, secret: client, credentials, needsGroups }),
      );
      config.connectors = [...others, ...own];
    });
    return result;
  },
  workloads: {
    dex: { replicas: "stateless", metrics: METRICS, needsCa: true, needsProxy: true },
  },
  facts: { namespaces: ["auth"] },
  preflight: {
    // Dex keeps its tokens and signing keys as custom resources.
    isBookkeeping: (object) => groupOf(object) === "dex.coreos.com",
  },
};
