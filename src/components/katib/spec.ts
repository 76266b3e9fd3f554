import { setSecretValue } from "../../blueprint/credentials";
import type { ComponentSpec } from "../../blueprint/spec";
import { fromSecret, setEnv } from "../../manifest";
import { before, deployments, firstContainer, mustFind, server, serverOf, setClaimSize, without } from "../base";
import { type KatibConfig, katibSchema, type KatibSettings } from "./settings";
import { experiment } from "./verify";

export const katib: ComponentSpec<"Katib", KatibSettings, KatibConfig> = {
  id: "katib",
  className: "Katib",
  settings: katibSchema,
  presets: ["all-in-one"],
  overlays: [{ path: /^applications\/katib\// }],
  requires: () => ["certManager", "gateway"],
  sharedNamespaces: () => ["kubeflow"],
  build({ database, databaseSize }, { upstream, credentials }) {
    const objects = upstream.objectsOf("katib");
    const secret = mustFind(objects, "Secret", "katib-mysql-secrets");
    if (!database) {
      credentials.generate("katib", "databasePassword", {
        secret,
        key: "MYSQL_ROOT_PASSWORD",
        server: serverOf(objects, /^katib-mysql$/),
      });
      setClaimSize(objects, /^katib-mysql$/, databaseSize);
      return { objects };
    }
    // `DB_PASSWORD` already reads this key.
    setSecretValue(secret, "MYSQL_ROOT_PASSWORD", database.password);
    setSecretValue(secret, "DB_USER", database.username);
    const manager = firstContainer(objects, "katib-db-manager");
    setEnv(manager, "DB_USER", fromSecret(secret.metadata.name, "DB_USER"));
    setEnv(manager, "KATIB_MYSQL_DB_HOST", database.host);
    setEnv(manager, "KATIB_MYSQL_DB_PORT", database.port);
    setEnv(manager, "KATIB_MYSQL_DB_DATABASE", "katib");
    return { objects: without(objects, /^katib-mysql$/) };
  },
  webApp: { listPath: (namespace) => `/katib/fetch_experiments/?namespace=${namespace}` },
  facts: { orderings: before(server("katib-mysql"), deployments("katib-db-manager"), "is its database") },
  verify: [experiment],
};
