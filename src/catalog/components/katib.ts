import { fromSecret, setEnv } from "../../manifest/pods";
import { setSecretValue } from "../credentials";
import { type Definition, firstContainer, mustFind, serverOf, setClaimSize, without } from "../definition";

export const katib: Definition<"katib"> = {
  requires: () => ["certManager", "gateway"],
  homes: () => ["kubeflow"],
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
};
