import type { Settings } from "../../config/component-schema";
import type { Manifest } from "../../manifest/manifest";
import { fromSecret, setEnv } from "../../manifest/pods";
import { type Credentials, setSecretValue } from "../credentials";
import { type Definition, firstContainer, mustFind, serverOf, setClaimSize, without } from "../definition";
import { useObjectStore } from "./object-store";

export const pipelines: Definition<"pipelines"> = {
  requires: () => ["certManager", "gateway"],
  homes: () => ["kubeflow"],
  build({ database, databaseSize, objectStore, objectStoreSize }, { upstream, credentials, common }) {
    let objects = upstream.objectsOf("pipelines");
    setClaimSize(objects, /^mysql/, databaseSize);
    setClaimSize(objects, /^seaweedfs/, objectStoreSize);
    // Its DecoratorController waits for this pod, which without a probe is Ready before its script listens.
    firstContainer(objects, "kubeflow-pipelines-profile-controller").readinessProbe ??= {
      tcpSocket: { port: 8080 },
      periodSeconds: 5,
    };
    // Argo makes every pod of a run from this spec, which upstream leaves out. Pull secrets are added to it.
    if (common.images?.pullSecrets?.length)
      mustFind(objects, "ConfigMap", "workflow-controller-configmap").data.workflowDefaults ??= "spec: {}\n";
    objects = database ? useDatabase(objects, database) : secureBundledDatabase(objects, credentials);
    if (objectStore) return { objects: useObjectStore(objects, objectStore) };
    const secret = mustFind(objects, "Secret", "mlpipeline-minio-artifact");
    const server = serverOf(objects, /^(seaweedfs|minio)/);
    credentials.generate("pipelines", "accessKey", { secret, key: "accesskey", server }, 20);
    credentials.generate("pipelines", "secretKey", { secret, key: "secretkey", server }, 40);
    return { objects };
  },
};

function secureBundledDatabase(objects: Manifest[], credentials: Credentials): Manifest[] {
  const secret = mustFind(objects, "Secret", "mysql-secret");
  credentials.generate("pipelines", "databasePassword", {
    secret,
    key: "password",
    server: serverOf(objects, /^mysql/),
  });
  const server = firstContainer(objects, "mysql");
  setEnv(server, "MYSQL_ALLOW_EMPTY_PASSWORD", undefined);
  setEnv(server, "MYSQL_ROOT_PASSWORD", fromSecret(secret.metadata.name, "password"));
  // Upstream has no probe, so the pod is Ready while MySQL is still setting up. It takes TCP connections only after that.
  server.readinessProbe ??= {
    exec: { command: ["mysqladmin", "ping", "--host=127.0.0.1"] },
    periodSeconds: 5,
    timeoutSeconds: 5,
  };
  return objects;
}

function useDatabase(
  objects: Manifest[],
  { host, port, username, password }: NonNullable<Settings<"pipelines">["database"]>,
): Manifest[] {
  // The metadata server and the cache read the first pair, and the API server the second.
  Object.assign(mustFind(objects, "ConfigMap", "pipeline-install-config").data, {
    dbHost: host,
    dbPort: port,
    mysqlHost: host,
    mysqlPort: port,
  });
  const secret = mustFind(objects, "Secret", "mysql-secret");
  setSecretValue(secret, "username", username);
  setSecretValue(secret, "password", password);
  return without(objects, /^(mysql|mysql-pv-claim|ml-pipeline-mysql)$/);
}
