import { refuseUnless } from "../../config/unsafe";
import { KubeflowError } from "../../errors";
import { editEmbeddedYaml, findObject, isLongRunning, type Manifest, podSpecOf, setEnv } from "../../manifest";
import type { Pattern } from "../../plan/model";
import { DEFAULT_DOMAIN } from "../../transform/domain";
import { splitTag } from "../../transform/image-references";
import { useProxy } from "../../transform/proxy";
import { TRUSTED_CA } from "../../transform/trusted-ca";
import {
  before,
  deployments,
  firstContainer,
  mustFind,
  ON_ONE_VOLUME,
  openToUsers,
  READ_AT_START,
  server,
  setClaimSize,
  STATELESS,
  WITHOUT_ELECTION,
  without,
  type MemberSpec,
} from "../base";
import { FRONTS } from "../gateway/provides";
import { PROGRAMS } from "./advisories";
import { restrictAccess } from "./access";
import { afterArgoUpgrade, dropWorkflowDefaults } from "./argo";
import { secureBundledDatabase, useDatabase } from "./database";
import { allowImports } from "./imports";
import { cannotGuardMetadata, guardMetadata, METADATA_OBJECTS, METADATA_ORDERINGS } from "./metadata";
import { secureArgoMetrics, STORE_METRICS } from "./metrics";
import {
  allowSlowStore,
  annotateAccounts,
  findArchivedLogs,
  fitVolumes,
  profileStoreOf,
  secureBundledStore,
  useCloudStorage,
  useObjectStore,
} from "./object-store";
import { hasKnownHook, leavesKeys, PROFILE_CONTROLLER, RUNS_CA, wrapHook } from "./profile-hook";
import { refuseRunsBesideKserve } from "./provides";
import { expireArtifacts } from "./retention";
import { protectPlatform } from "./runner";
import { isKeylessGcs, type PipelinesConfig, pipelinesSchema, type PipelinesSettings } from "./settings";
import { closeOrPublish, singleUserObjects } from "./single-user";
import { ADD_ONS, pipelinesObjects, SINGLE_USER_OVERLAYS } from "./source";
import { serveOnlyS3 } from "./store-access";
import { trustCaInRuns } from "./trusted-ca";
import { pipeline } from "./verify";
import { artifacts, servers } from "./verify-access";
import { storeKey } from "./verify-keys";
import { runMetadata } from "./verify-metadata";
import { recurringRun } from "./verify-recurring";
import { RAISES } from "./versions";
import { rights } from "./verify-rights";
import { guardWebApp } from "./web-app-guard";
import { WORKFLOW_GUARD } from "./workflow-guard";
import { followEditedServer, giveWorkspacesClass } from "./workspace";

const USERS_KINDS = [
  ...["workflows", "cronworkflows", "workflowtemplates", "workfloweventbindings"].map((kind) => `${kind}.argoproj.io`),
  "scheduledworkflows.kubeflow.org",
];
/** The object store of releases up to 1.10.2. */
const MINIO: Pattern[] = ["Deployment/minio", "Service/minio-service"];
/** The cache of version 1 pipelines hands one profile's outputs to another, and its deployer may approve any certificate. */
const V1_CACHE = /^(kubeflow-pipelines-|kfp-|service-)?cache/;
/** The init containers in which Pipelines, from 2.17, tries another server's port until it opens. */
const WAITS = ["wait-for-database", "wait-for-metadata-grpc", "wait-for-ml-pipeline"];
const IN_VARIABLES = "is what it finds by the variables that a pod gets as it starts";
const ADMITS = "lets clients through the mesh to it";

export const pipelines: MemberSpec<"Pipelines", PipelinesSettings, PipelinesConfig> = {
  id: "pipelines",
  className: "Pipelines",
  settings: pipelinesSchema,
  presets: ["all-in-one", "pipelines"],
  worksWithoutMesh: true,
  source: {
    overlays: [
      { path: /^applications\/pipeline\// },
      {
        path: /^common\/istio[^/]*\/istio-(crds|namespace|install)\//,
        names: /^ml-pipeline-ui-exception$/,
        isIncidental: true,
      },
    ],
    optionalOverlays: SINGLE_USER_OVERLAYS,
    addOns: ADD_ONS,
    optionalObjects: [...MINIO, ...FRONTS, ...METADATA_OBJECTS, `AuthorizationPolicy/${PROFILE_CONTROLLER}`],
  },
  requires: ({ withoutMesh }) =>
    withoutMesh ? (withoutMesh.gateway?.tls?.issuer ? ["certManager"] : []) : ["certManager", "gateway"],
  sharedNamespaces: () => ["kubeflow"],
  build(settings, context) {
    const { upstream, credentials, common } = context;
    const { database, databaseSize, databasePassword, objectStore, objectStoreSize, retention, withoutMesh } = settings;
    const shipped = pipelinesObjects(settings, upstream);
    let objects = without(withoutMesh ? singleUserObjects(shipped, context) : shipped, V1_CACHE);
    openToUsers(objects, ...USERS_KINDS);
    dropWaits(objects);
    dropWorkflowDefaults(objects);
    allowImports(objects, settings);
    const hook = withoutMesh ? undefined : firstContainer(objects, PROFILE_CONTROLLER);
    const isHookKnown = hook && hasKnownHook(objects);
    if (objectStore && hook && !isHookKnown) {
      throw new KubeflowError(
        "components.pipelines.objectStore: this release's sync.py is not the script that the library knows, so profiles would keep the release's own store.",
        "Leave `objectStore` out, and make the change with `patches`.",
      );
    }
    setClaimSize(objects, /^mysql/, databaseSize);
    setClaimSize(objects, /^(seaweedfs|minio)/, objectStoreSize);
    // Its DecoratorController waits for this pod, which without a probe is Ready before its script listens.
    if (hook) hook.readinessProbe ??= { tcpSocket: { port: 8080 }, periodSeconds: 5 };
    // Argo makes every pod of a run from this spec, which upstream leaves out. Pull secrets are added to it.
    if (common.images?.pullSecrets?.length)
      mustFind(objects, "ConfigMap", "workflow-controller-configmap").data.workflowDefaults ??= "spec: {}\n";
    if (common.trustedCa) trustCaInRuns(objects, isHookKnown ? RUNS_CA : TRUSTED_CA);
    // The API server hands its proxy on to each task, but not to Argo's container that saves the logs.
    if (common.proxy)
      editEmbeddedYaml(mustFind(objects, "ConfigMap", "workflow-controller-configmap").data, "executor", (container) =>
        useProxy(container, common),
      );
    followDomain(objects, common.clusterDomain);
    objects = database
      ? useDatabase(objects, database, credentials, common.trustedCa)
      : secureBundledDatabase(objects, credentials, databasePassword);
    const finish = hook && followFrontendImage(objects);
    const externalData = [
      ...(database ? [`mysql://${database.host}:${database.port}`] : []),
      ...(objectStore ? [`${objectStore.secure ? "https" : "http"}://${objectStore.host}/${objectStore.bucket}`] : []),
    ];
    if (objectStore?.serviceAccountAnnotations) annotateAccounts(objects, objectStore.serviceAccountAnnotations);
    if (objectStore && !isKeylessGcs(objectStore)) objects = useObjectStore(objects, objectStore, credentials);
    else secureBundledStore(objects, settings, credentials);
    if (objectStore && isKeylessGcs(objectStore)) useCloudStorage(objects, objectStore);
    findArchivedLogs(objects);
    if (isHookKnown) objects.push(...wrapHook(objects, objectStore && profileStoreOf(objectStore), context));
    const store = findObject(objects, "Deployment", "seaweedfs");
    if (store) allowSlowStore(podSpecOf(store).containers[0]);
    if (store) fitVolumes(objects, store);
    if (store) serveOnlyS3(store);
    if (retention?.artifactDays) objects.push(expireArtifacts(objects, retention.artifactDays));
    if (common.storage?.className) giveWorkspacesClass(objects, common.storage.className);
    if (common.monitoring) secureArgoMetrics(objects);
    if (!withoutMesh) objects.push(...guardMetadata(objects, context));
    objects.push(
      guardWebApp(objects, { isSingleUser: !hook, isKeyShared: whySharedKey(settings, objects) !== undefined }),
    );
    const access = withoutMesh
      ? closeOrPublish(objects, settings, context)
      : { objects: restrictAccess(objects, settings) };
    return {
      ...access,
      objects: [...objects, ...access.objects],
      finish,
      externalData,
      afterEdits: followEditedServer,
    };
  },
  editAll: protectPlatform,
  check(settings, context) {
    const { earlier, common } = context;
    refuseRunsBesideKserve(context);
    const reason = whySharedKey(settings, earlier);
    if (reason) refuseUnless(common, "sharedStoreKey", ...reason);
    if (!settings.withoutMesh && cannotGuardMetadata(earlier))
      refuseUnless(
        common,
        "unguardedFork",
        "components.pipelines: this release lacks metadata-writer, or the metadata server's `--grpc_port`, so every team could read and change the run metadata of all.",
        "Use upstream's objects, or switch the component off.",
      );
    if (leavesKeys(earlier))
      refuseUnless(
        common,
        "unguardedFork",
        "components.pipelines: this release's sync.py is not the script that the library knows, so a deleted profile's key would go on working.",
        "Use upstream's script, or switch the component off.",
      );
  },
  workloads: {
    "ml-pipeline": { replicas: "stateless", metrics: { port: 8888, isShared: true }, needsCa: true, needsProxy: true },
    "ml-pipeline-ui": { replicas: "stateless", needsCa: true },
    "ml-pipeline-visualizationserver": STATELESS,
    "ml-pipeline-persistenceagent": WITHOUT_ELECTION,
    "ml-pipeline-scheduledworkflow": { ...WITHOUT_ELECTION, metrics: { port: 9090, onlyIfDeclared: true } },
    "ml-pipeline-viewer-crd": WITHOUT_ELECTION,
    "metadata-writer": WITHOUT_ELECTION,
    "metadata-envoy-deployment": STATELESS,
    [WORKFLOW_GUARD]: STATELESS,
    "metadata-grpc-deployment": { replicas: "stateless", needsCa: true },
    // The hook hands the CA on to each profile, and a new CA must restart metacontroller for it to ask again.
    [PROFILE_CONTROLLER]: { replicas: "stateless", needsCa: true },
    "workflow-controller": {
      replicas: "elected",
      metrics: { port: 9090, isSecure: true },
      needsCa: true,
      needsProxy: true,
      afterUpgrade: afterArgoUpgrade,
    },
    metacontroller: { replicas: { flag: "--leader-election" }, metrics: { port: 9999 }, needsCa: true },
    mysql: ON_ONE_VOLUME,
    seaweedfs: { ...ON_ONE_VOLUME, metrics: STORE_METRICS },
    minio: ON_ONE_VOLUME,
  },
  webApp: { path: "/pipeline/", listPath: (namespace) => `/pipeline/apis/v2beta1/experiments?namespace=${namespace}` },
  programs: PROGRAMS,
  facts: {
    clusterScoped: [
      "argoproj.io/ClusterWorkflowTemplate",
      "metacontroller.k8s.io/CompositeController",
      "metacontroller.k8s.io/DecoratorController",
    ],
    orderings: [
      ...before(["ConfigMap/workflow-controller-configmap"], deployments("workflow-controller"), READ_AT_START),
      ...before(server("mysql"), deployments("ml-pipeline", "metadata-grpc-deployment"), "is its database"),
      ...before(["Service/ml-pipeline-visualizationserver"], deployments("ml-pipeline"), IN_VARIABLES),
      ...before(["Service/ml-pipeline", "Service/metadata-envoy-service"], deployments("ml-pipeline-ui"), IN_VARIABLES),
      ...before(["Service/metadata-grpc-service"], deployments("metadata-writer"), IN_VARIABLES),
      ...METADATA_ORDERINGS,
      ...before(server("ml-pipeline-ui"), FRONTS, "is its backend"),
      ...before([...server("seaweedfs"), ...MINIO], deployments("ml-pipeline"), "is its object store"),
      ...before(["AuthorizationPolicy/mysql", "DestinationRule/ml-pipeline-mysql"], deployments("mysql"), ADMITS),
      ...before(
        ["AuthorizationPolicy/seaweedfs-service", "DestinationRule/ml-pipeline-seaweedfs"],
        deployments("seaweedfs"),
        ADMITS,
      ),
      ...before([`AuthorizationPolicy/${PROFILE_CONTROLLER}`], deployments(PROFILE_CONTROLLER), ADMITS),
      ...before(server("seaweedfs"), deployments(PROFILE_CONTROLLER), "is where it keeps profiles' keys and names"),
      {
        first: `Deployment/${PROFILE_CONTROLLER}`,
        then: "Profile/*",
        reason: "puts the names of former profiles on record as it starts",
        isPreferred: true,
      },
      ...before(server(PROFILE_CONTROLLER), [`DecoratorController/${PROFILE_CONTROLLER}`], "answers its hook"),
      ...before(server(PROFILE_CONTROLLER), ["StatefulSet/metacontroller"], "is what it calls as it starts"),
      ...before(["StatefulSet/metacontroller"], ["DecoratorController/*", "CompositeController/*"], "runs it"),
    ],
    podHints: {
      raises: RAISES,
      files: {
        "workflow-controller-configmap/workflowDefaults": "spec",
        "workflow-controller-configmap/executor": "container",
        "workflow-controller-configmap/mainContainer": "container",
        "ml-pipeline-ui-configmap/viewer-pod-template.json": "spec",
      },
    },
  },
  preflight: {
    ipv4Only: "the proxy of its metadata server",
    upgradeSteps: [
      {
        without: {
          apiVersion: "v1",
          kind: "PersistentVolumeClaim",
          metadata: { namespace: "kubeflow", name: "minio-pvc" },
        },
        problem:
          "Pipelines no longer runs MinIO. Its claim kubeflow/minio-pvc is left in place, but the artifacts and uploaded pipelines on it are not copied.",
        fix: "Copy them to the new store as docs/guides/upgrade.md says, and then delete the claim.",
      },
    ],
  },
  verify: [pipeline, recurringRun, artifacts, rights, runMetadata, servers, storeKey],
};

/** The problem and its safe fix, if every profile is given the platform's own key to the object store. */
function whySharedKey(
  { objectStore, withoutMesh }: PipelinesConfig,
  objects: readonly Manifest[],
): [string, string] | undefined {
  if (withoutMesh) return undefined;
  const consequence = "so each could read and change the artifacts of all.";
  if (objectStore?.accessKey)
    return [
      `components.pipelines.objectStore.accessKey: every profile would get this one key, ${consequence}`,
      "Leave out both keys and give each profile a cloud identity, or use the bundled store, which has a key for each.",
    ];
  const hasMinio = objects.some(
    ({ kind, metadata }) => kind === "Deployment" && metadata.name === "minio" && metadata.namespace === "kubeflow",
  );
  return hasMinio && !findObject(objects, "Deployment", "seaweedfs")
    ? [`components.pipelines: this release gives every profile MinIO's one key, ${consequence}`, "Use release 26.03."]
    : undefined;
}

/**
 * Behind a sidecar that has started, every port seems open, and before one has, none does. So these would either not wait
 * or never end. The order of the writes does their job.
 */
function dropWaits(objects: readonly Manifest[]): void {
  for (const pod of objects.filter(isLongRunning).map(podSpecOf)) {
    const kept = pod.initContainers?.filter(({ name }) => !WAITS.includes(name)) ?? [];
    if (kept.length > 0) pod.initContainers = kept;
    else delete pod.initContainers;
  }
}

/** These programs have `cluster.local` built in, and the manifests do not name it. */
function followDomain(objects: readonly Manifest[], domain: string | undefined): void {
  if (!domain || domain === DEFAULT_DOMAIN) return;
  const names = ["metadata-writer", "ml-pipeline-ui", PROFILE_CONTROLLER];
  for (const workload of names.flatMap((name) => findObject(objects, "Deployment", name) ?? []))
    setEnv(podSpecOf(workload).containers[0], "CLUSTER_DOMAIN", `.svc.${domain}`);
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
