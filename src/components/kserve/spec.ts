import type { BuildContext, BuildResult } from "../../blueprint/spec";
import { editEmbeddedJson, filtered, type Manifest, stableName } from "../../manifest";
import { useProxy } from "../../transform/proxy";
import { relocate } from "../../transform/relocate";
import {
  before,
  chooseRuntimes,
  deployments,
  mustFind,
  revoke,
  READ_AT_START,
  SECURE_METRICS,
  STATELESS,
  type MemberSpec,
} from "../base";
import { gatewayOf, needsInsecureCookies } from "../gateway/provides";
import { refuseRunsBesideKserve } from "../pipelines/provides";
import { guardExamples, keepsGatewaysBesidePods, LOCAL_GATEWAY } from "../knative/provides";
import { PROGRAMS } from "./advisories";
import { ACCESS_ORDERINGS, ACCESS_POLICIES, keepModelsPrivate } from "./access";
import { ACCESS } from "./access-server";
import { routeByPath } from "./address";
import { IMAGE_HINTS } from "./images";
import { moveOf, OWN_NAMESPACE, SHARED_NAMESPACE } from "./namespace";
import { KSERVE_CONTROLLER, kserveNamespaceOf } from "./provides";
import { listRoutes, WEB_APPS } from "./routes";
import { type KServeConfig, kserveSchema, type KServeSettings } from "./settings";
import { serveStandardMode } from "./standard-mode";
import { trustCaInModels } from "./trusted-ca";
import { model } from "./verify";
import { gateWebhooks } from "./webhooks";
import { buildWithoutMesh } from "./without-mesh";

const CONFIG = "inferenceservice-config";
const CONTROLLERS = deployments(
  KSERVE_CONTROLLER,
  "kserve-localmodel-controller-manager",
  "llmisvc-controller-manager",
);
const RUNTIMES = { setting: "components.kserve.runtimes", className: "KServe", kind: "ServingRuntime" };
const CLUSTER_SCOPED = [
  "ClusterServingRuntime",
  "ClusterStorageContainer",
  "LocalModelCache",
  "LocalModelNode",
  "LocalModelNodeGroup",
];

export const kserve: MemberSpec<"KServe", KServeSettings, KServeConfig> = {
  id: "kserve",
  className: "KServe",
  settings: kserveSchema,
  presets: ["all-in-one", "kserve"],
  worksWithoutMesh: true,
  source: { overlays: [{ path: /^applications\/kserve\// }], optionalObjects: ACCESS_POLICIES },
  requires: ({ withoutMesh }) => (withoutMesh ? ["certManager"] : ["certManager", "gateway"]),
  // The first stays when the controllers leave it, because users may keep models there.
  sharedNamespaces: (_settings, _enabled, upstream) => [
    SHARED_NAMESPACE,
    ...(kserveNamespaceOf(upstream) === OWN_NAMESPACE ? [OWN_NAMESPACE] : []),
  ],
  build({ runtimes: chosen = "all", withoutMesh }, context) {
    refuseRunsBesideKserve(context);
    const { upstream, common } = context;
    const shipped = upstream.objectsOf("kserve");
    // The controller of these kinds makes routes and cluster-wide bindings for whoever writes one.
    revoke(shipped, "kubeflow-kserve-edit", "llminferenceservices", "llminferenceserviceconfigs");
    const offered = shipped.filter(({ kind }) => kind === "ClusterServingRuntime");
    const runtimes = chooseRuntimes(offered, chosen, RUNTIMES, upstream);
    const usersOwn = runtimes.filter((runtime) => !offered.includes(runtime));
    const objects = shipped.filter((object) => !offered.includes(object) || runtimes.includes(object));
    // This container downloads each model.
    for (const { kind, spec } of objects) if (kind === "ClusterStorageContainer") useProxy(spec.container, common);
    if (common.trustedCa)
      objects.push(trustCaInModels(objects, mustFind(objects, "ConfigMap", CONFIG), common.trustedCa));
    const built = withoutMesh
      ? buildWithoutMesh(objects, mustFind(objects, "ConfigMap", CONFIG), withoutMesh.gateway, common)
      : buildInMesh(objects, context);
    const [moved, finish] = [moveOf(built.objects), guardExamples(objects)];
    return { ...built, objects: [...built.objects, ...usersOwn], usersOwn, moved, finish };
  },
  workloads: {
    [KSERVE_CONTROLLER]: { replicas: "elected", metrics: SECURE_METRICS },
    "kserve-localmodel-controller-manager": { replicas: { flag: "--leader-elect" } },
    "llmisvc-controller-manager": { replicas: "elected" },
    ...Object.fromEntries(Object.keys(WEB_APPS).map((name) => [name, STATELESS])),
    [ACCESS]: STATELESS,
  },
  webApp: {
    path: "/kserve-endpoints/",
    closedPath: "/kserve-endpoints/healthz/liveness",
    listPath: (namespace) => `/kserve-endpoints/api/namespaces/${namespace}/inferenceservices`,
  },
  programs: PROGRAMS,
  facts: {
    namespaces: [OWN_NAMESPACE],
    clusterScoped: CLUSTER_SCOPED.map((kind) => `serving.kserve.io/${kind}`),
    orderings: [...before([`ConfigMap/${CONFIG}`], CONTROLLERS, READ_AT_START), ...ACCESS_ORDERINGS],
    podHints: IMAGE_HINTS,
  },
  preflight: {
    ipv4Only: "its Python model servers",
    usages: [
      {
        used: { apiVersion: "serving.kserve.io/v1alpha1", kind: "ClusterServingRuntime" },
        user: { apiVersion: "serving.kserve.io/v1beta1", kind: "InferenceService" },
        uses: ({ spec, status }, { name }) =>
          [spec?.predictor?.model?.runtime, status?.clusterServingRuntimeName].includes(name),
      },
    ],
  },
  verify: [model],
};

function buildInMesh(objects: Manifest[], context: BuildContext): BuildResult {
  const { enabled } = context;
  const config = mustFind(objects, "ConfigMap", CONFIG);
  const { address, meshNamespace } = gatewayOf(enabled);
  relocate(objects, "istio-system", meshNamespace);
  const ingress = {
    ...(keepsGatewaysBesidePods(enabled) && { localGateway: `${meshNamespace}/${LOCAL_GATEWAY}` }),
    ...(address.host && { ingressDomain: filtered(address.host, enabled.knative ? "modelHost" : "modelDomain") }),
    // Without Knative this scheme also goes into a model's address inside the cluster, where its Service is plain HTTP.
    ...(address.scheme === "https" && enabled.knative && { urlScheme: "https" }),
  };
  if (Object.keys(ingress).length > 0)
    editEmbeddedJson(config.data, "ingress", (values) => Object.assign(values, ingress));
  for (const object of needsInsecureCookies(address) ? objects : []) {
    if (object.kind === "ConfigMap" && /^kserve-models-web-app.*config$/.test(stableName(object)))
      object.data.APP_SECURE_COOKIES = "false";
  }
  const standard = serveStandardMode(config, enabled);
  const access = keepModelsPrivate(config, context);
  const guards = [...access.objects, ...listRoutes(objects), ...gateWebhooks(objects)];
  const added = [...standard.objects, ...routeByPath(enabled), ...guards];
  return { ...access, objects: [...objects, ...added], warnings: standard.warnings };
}
