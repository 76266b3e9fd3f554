import { type Credentials, setSecretValue } from "../../blueprint/credentials";
import type { ComponentSpec } from "../../blueprint/spec";
import { fromSecret, type Manifest, setEnv } from "../../manifest";
import { splitTag } from "../../transform/image-references";
import {
  before,
  deployments,
  firstContainer,
  mustFind,
  READ_AT_START,
  server,
  serverOf,
  setClaimSize,
  without,
} from "../base";
import { useObjectStore } from "./object-store";
import { type PipelinesConfig, pipelinesSchema, type PipelinesSettings } from "./settings";
import { pipeline } from "./verify";

const PROFILE_CONTROLLER = "kubeflow-pipelines-profile-controller";
const ADMITS = "lets clients through the mesh to it";

export const pipelines: ComponentSpec<"Pipelines", PipelinesSettings, PipelinesConfig> = {
  id: "pipelines",
  className: "Pipelines",
  settings: pipelinesSchema,
  presets: ["all-in-one"],
  overlays: [
    { path: /^applications\/pipeline\// },
    { path: /^common\/istio[^/]*\/istio-(crds|namespace|install)\//, names: /^ml-pipeline-ui-exception$/ },
  ],
  requires: () => ["certManager", "gateway"],
  sharedNamespaces: () => ["kubeflow"],
  build({ database, databaseSize, objectStore, objectStoreSize }, { upstream, credentials, common }) {
    let objects = upstream.objectsOf("pipelines");
    setClaimSize(objects, /^mysql/, databaseSize);
    setClaimSize(objects, /^seaweedfs/, objectStoreSize);
    // Its DecoratorController waits for this pod, which without a probe is Ready before its script listens.
    firstContainer(objects, PROFILE_CONTROLLER).readinessProbe ??= { tcpSocket: { port: 8080 }, periodSeconds: 5 };
    // Argo makes every pod of a run from this spec, which upstream leaves out. Pull secrets are added to it.
    if (common.images?.pullSecrets?.length)
      mustFind(objects, "ConfigMap", "workflow-controller-configmap").data.workflowDefaults ??= "spec: {}\n";
    objects = database ? useDatabase(objects, database) : secureBundledDatabase(objects, credentials);
    const finish = followFrontendImage(objects);
    if (objectStore) return { objects: useObjectStore(objects, objectStore), finish };
    const secret = mustFind(objects, "Secret", "mlpipeline-minio-artifact");
    const server = serverOf(objects, /^(seaweedfs|minio)/);
    credentials.generate("pipelines", "accessKey", { secret, key: "accesskey", server }, 20);
    credentials.generate("pipelines", "secretKey", { secret, key: "secretkey", server }, 40);
    return { objects, finish };
  },
  webApp: { listPath: (namespace) => `/pipeline/apis/v2beta1/experiments?namespace=${namespace}` },
  facts: {
    clusterScoped: [
      "argoproj.io/ClusterWorkflowTemplate",
      "metacontroller.k8s.io/CompositeController",
      "metacontroller.k8s.io/DecoratorController",
    ],
    orderings: [
      ...before(["ConfigMap/workflow-controller-configmap"], deployments("workflow-controller"), READ_AT_START),
      ...before(
        server("mysql"),
        deployments("ml-pipeline", "metadata-grpc-deployment", "cache-server"),
        "is its database",
      ),
      ...before(server("seaweedfs"), deployments("ml-pipeline"), "is its object store"),
      ...before(["AuthorizationPolicy/mysql", "DestinationRule/ml-pipeline-mysql"], deployments("mysql"), ADMITS),
      ...before(
        ["AuthorizationPolicy/seaweedfs-service", "DestinationRule/ml-pipeline-seaweedfs"],
        deployments("seaweedfs"),
        ADMITS,
      ),
      ...before(server(PROFILE_CONTROLLER), [`DecoratorController/${PROFILE_CONTROLLER}`], "answers its hook"),
      ...before(["StatefulSet/metacontroller"], ["DecoratorController/*", "CompositeController/*"], "runs it"),
    ],
  },
  podHints: {
    files: {
      "workflow-controller-configmap/workflowDefaults": "spec",
      "workflow-controller-configmap/executor": "container",
      "workflow-controller-configmap/mainContainer": "container",
      "ml-pipeline-ui-configmap/viewer-pod-template.json": "spec",
    },
  },
  verify: [pipeline],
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
  { host, port, username, password }: NonNullable<PipelinesConfig["database"]>,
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

/** The profile controller starts the web app's image in each profile, under a name built into its script. */
function followFrontendImage(objects: readonly Manifest[]): () => void {
  const frontend = firstContainer(objects, "ml-pipeline-ui");
  const shipped = frontend.image;
  return () => {
    if (!frontend.image || frontend.image === shipped) return;
    for (const [name, value] of Object.entries(splitTag(frontend.image, "FRONTEND_IMAGE", "FRONTEND_TAG")))
      setEnv(firstContainer(objects, PROFILE_CONTROLLER), name, value);
  };
}
