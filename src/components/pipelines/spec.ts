import type { ComponentSpec } from "../../blueprint/spec";
import { editEmbeddedYaml, findObject, type Manifest, podSpecOf, setEnv } from "../../manifest";
import type { Pattern } from "../../plan/model";
import { splitTag } from "../../transform/image-references";
import { caVolume, mountCa, nameCa, TRUSTED_CA } from "../../transform/trusted-ca";
import {
  before,
  deployments,
  firstContainer,
  mustFind,
  ON_ONE_VOLUME,
  READ_AT_START,
  server,
  setClaimSize,
  STATELESS,
  WITHOUT_ELECTION,
} from "../base";
import { secureBundledDatabase, useDatabase } from "./database";
import { annotateAccounts, secureBundledStore, useCloudStorage, useObjectStore } from "./object-store";
import { isKeylessGcs, type PipelinesConfig, pipelinesSchema, type PipelinesSettings } from "./settings";
import { pipeline } from "./verify";

const PROFILE_CONTROLLER = "kubeflow-pipelines-profile-controller";
const STORE_METRICS = { port: 9327 };
/** The object store of releases up to 1.10.2. */
const MINIO: Pattern[] = ["Deployment/minio", "Service/minio-service"];
const ADMITS = "lets clients through the mesh to it";

export const pipelines: ComponentSpec<"Pipelines", PipelinesSettings, PipelinesConfig> = {
  id: "pipelines",
  className: "Pipelines",
  settings: pipelinesSchema,
  presets: ["all-in-one"],
  overlays: [
    { path: /^applications\/pipeline\// },
    {
      path: /^common\/istio[^/]*\/istio-(crds|namespace|install)\//,
      names: /^ml-pipeline-ui-exception$/,
      isIncidental: true,
    },
  ],
  requires: () => ["certManager", "gateway"],
  sharedNamespaces: () => ["kubeflow"],
  build(settings, { upstream, credentials, common }) {
    const { database, databaseSize, databasePassword, objectStore, objectStoreSize } = settings;
    let objects = upstream.objectsOf("pipelines");
    setClaimSize(objects, /^mysql/, databaseSize);
    setClaimSize(objects, /^(seaweedfs|minio)/, objectStoreSize);
    // Its DecoratorController waits for this pod, which without a probe is Ready before its script listens.
    firstContainer(objects, PROFILE_CONTROLLER).readinessProbe ??= { tcpSocket: { port: 8080 }, periodSeconds: 5 };
    // Argo makes every pod of a run from this spec, which upstream leaves out. Pull secrets are added to it.
    if (common.images?.pullSecrets?.length)
      mustFind(objects, "ConfigMap", "workflow-controller-configmap").data.workflowDefaults ??= "spec: {}\n";
    if (common.trustedCa) trustCaInRuns(objects);
    objects = database
      ? useDatabase(objects, database, credentials, common.trustedCa)
      : secureBundledDatabase(objects, credentials, databasePassword);
    const finish = followFrontendImage(objects);
    const externalData = [
      ...(database ? [`mysql://${database.host}:${database.port}`] : []),
      ...(objectStore ? [`${objectStore.secure ? "https" : "http"}://${objectStore.host}/${objectStore.bucket}`] : []),
    ];
    if (objectStore?.serviceAccountAnnotations) annotateAccounts(objects, objectStore.serviceAccountAnnotations);
    if (objectStore && !isKeylessGcs(objectStore))
      return { objects: useObjectStore(objects, objectStore, credentials), finish, externalData };
    if (objectStore) useCloudStorage(objects, objectStore);
    secureBundledStore(objects, settings, credentials);
    const store = findObject(objects, "Deployment", "seaweedfs");
    if (common.monitoring && store) podSpecOf(store).containers[0].args?.push(`-metricsPort=${STORE_METRICS.port}`);
    return { objects, finish, externalData };
  },
  workloads: {
    "ml-pipeline": { replicas: "stateless", metrics: { port: 8888, isShared: true }, needsCa: true },
    "ml-pipeline-ui": { replicas: "stateless", needsCa: true },
    "ml-pipeline-visualizationserver": STATELESS,
    "ml-pipeline-persistenceagent": WITHOUT_ELECTION,
    "ml-pipeline-scheduledworkflow": { ...WITHOUT_ELECTION, metrics: { port: 9090 } },
    "ml-pipeline-viewer-crd": WITHOUT_ELECTION,
    "metadata-writer": WITHOUT_ELECTION,
    "metadata-envoy-deployment": STATELESS,
    "metadata-grpc-deployment": { replicas: "stateless", needsCa: true },
    "cache-server": { replicas: "stateless", needsCa: true },
    [PROFILE_CONTROLLER]: STATELESS,
    "workflow-controller": { replicas: "elected", metrics: { port: 9090, isSecure: true }, needsCa: true },
    metacontroller: { replicas: { flag: "--leader-election" }, metrics: { port: 9999 } },
    mysql: ON_ONE_VOLUME,
    seaweedfs: { ...ON_ONE_VOLUME, metrics: STORE_METRICS },
    minio: ON_ONE_VOLUME,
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
      ...before([...server("seaweedfs"), ...MINIO], deployments("ml-pipeline"), "is its object store"),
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
  optionalObjects: MINIO,
  upgradeSteps: [
    {
      without: {
        apiVersion: "v1",
        kind: "PersistentVolumeClaim",
        metadata: { namespace: "kubeflow", name: "minio-pvc" },
      },
      problem:
        "Pipelines no longer runs MinIO. Its claim kubeflow/minio-pvc is left in place, but the artifacts and uploaded pipelines on it are not copied.",
      fix: "Copy them to the new store as docs/releases.md says, and then delete the claim.",
    },
  ],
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

/** Argo merges these into each pod of a run. Its `wait` container, which saves the logs, sees the mounts of `main` under /mainctrfs. */
function trustCaInRuns(objects: readonly Manifest[]): void {
  const { data } = mustFind(objects, "ConfigMap", "workflow-controller-configmap");
  editEmbeddedYaml(data, "mainContainer", mountCa);
  editEmbeddedYaml(data, "executor", (container) => nameCa(container, "/mainctrfs"));
  editEmbeddedYaml(data, "workflowDefaults", (workflow) => {
    // Only a declared profile has the ConfigMap, and runs must start in the others too.
    workflow.spec = { ...workflow.spec, volumes: [...(workflow.spec?.volumes ?? []), caVolume(TRUSTED_CA, true)] };
  });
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
