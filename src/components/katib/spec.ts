import { setSecretValue } from "../../credentials/credentials";
import { editEmbeddedYaml, fromSecret, setEnv } from "../../manifest";
import {
  before,
  deployments,
  firstContainer,
  followPassword,
  mustFind,
  ON_ONE_VOLUME,
  server,
  serverOf,
  setClaimSize,
  STATELESS,
  without,
  type MemberSpec,
} from "../base";
import { guardMetrics } from "./metrics";
import { listRoutes } from "./routes";
import { type KatibConfig, katibSchema, type KatibSettings } from "./settings";
import { giveSuggestionsClass } from "./storage";
import { awaitOnlyTraining, gateTrials, labelTrialsFirst } from "./trials";
import { experiment } from "./verify";

/**
 * Katib has no setting for TLS, and builds its connection string as `<database>?timeout=5s`. So the options follow the
 * name. Katib's own suffix then ends up as a second choice of character set, which is never tried.
 */
const DATABASE_OVER_TLS = "katib?tls=true&timeout=5s&charset=utf8mb4,";

export const katib: MemberSpec<"Katib", KatibSettings, KatibConfig> = {
  id: "katib",
  className: "Katib",
  settings: katibSchema,
  presets: ["all-in-one"],
  source: { overlays: [{ path: /^applications\/katib\// }] },
  requires: () => ["certManager", "gateway"],
  sharedNamespaces: () => ["kubeflow"],
  build({ database, databaseSize, databasePassword }, { upstream, credentials, common }) {
    const objects = upstream.objectsOf("katib");
    objects.push(
      ...labelTrialsFirst(objects),
      ...gateTrials(objects),
      ...guardMetrics(objects),
      ...listRoutes(objects),
    );
    awaitOnlyTraining(objects);
    if (common.highAvailability)
      editEmbeddedYaml(mustFind(objects, "ConfigMap", "katib-config").data, "katib-config.yaml", ({ init }) => {
        init.controller.enableLeaderElection = true;
      });
    if (common.storage?.className) giveSuggestionsClass(objects, common.storage.className);
    const home = { secret: mustFind(objects, "Secret", "katib-mysql-secrets"), key: "MYSQL_ROOT_PASSWORD" };
    const { secret } = home;
    if (!database) {
      // A fork that has dropped this server keeps the password of its own database in that Secret.
      const bundled = mustFind(objects, "Deployment", "katib-mysql");
      credentials.generate(
        "katib",
        "databasePassword",
        { ...home, server: serverOf(objects, /^katib-mysql$/) },
        databasePassword,
      );
      if (databasePassword) followPassword(bundled, secret, home.key);
      setClaimSize(objects, /^katib-mysql$/, databaseSize);
      return { objects };
    }
    // `DB_PASSWORD` already reads this key.
    credentials.supply(home, database.password, "components.katib.database.password");
    setSecretValue(secret, "DB_USER", database.username);
    const manager = firstContainer(objects, "katib-db-manager");
    setEnv(manager, "DB_USER", fromSecret(secret.metadata.name, "DB_USER"));
    setEnv(manager, "KATIB_MYSQL_DB_HOST", database.host);
    setEnv(manager, "KATIB_MYSQL_DB_PORT", database.port);
    setEnv(manager, "KATIB_MYSQL_DB_DATABASE", database.tls ? DATABASE_OVER_TLS : "katib");
    return {
      objects: without(objects, /^katib-mysql$/),
      externalData: [`mysql://${database.host}:${database.port}/katib`],
    };
  },
  workloads: {
    // It asks a registry for the entry point of a trial that has no command.
    "katib-controller": { replicas: "elected", metrics: { port: 8080 }, needsCa: true },
    "katib-db-manager": { replicas: "stateless", needsCa: true },
    "katib-ui": STATELESS,
    "katib-mysql": ON_ONE_VOLUME,
  },
  webApp: {
    path: "/katib/",
    closedPath: "/katib/fetch_namespaces",
    listPath: (namespace) => `/katib/fetch_experiments/?namespace=${namespace}`,
  },
  facts: { orderings: before(server("katib-mysql"), deployments("katib-db-manager"), "is its database") },
  verify: [experiment],
};
