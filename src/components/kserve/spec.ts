import { editEmbeddedJson, filtered, type Manifest, stableName } from "../../manifest";
import { type ImageVisitor, splitTag } from "../../transform/image-references";
import { relocate } from "../../transform/relocate";
import {
  before,
  deployments,
  mustFind,
  type NoSettings,
  noSettings,
  READ_AT_START,
  SECURE_METRICS,
  STATELESS,
  type MemberSpec,
} from "../base";
import { gatewayOf, needsInsecureCookies } from "../gateway/provides";
import { guardExamples, keepsGatewaysBesidePods, LOCAL_GATEWAY } from "../knative/provides";
import { useStandardMode } from "./standard-mode";
import { model } from "./verify";

const CONFIG = "inferenceservice-config";
const CONTROLLERS = deployments(
  "kserve-controller-manager",
  "kserve-localmodel-controller-manager",
  "llmisvc-controller-manager",
);
const CLUSTER_SCOPED = [
  "ClusterServingRuntime",
  "ClusterStorageContainer",
  "LocalModelCache",
  "LocalModelNode",
  "LocalModelNodeGroup",
];

export const kserve: MemberSpec<"KServe", NoSettings> = {
  id: "kserve",
  className: "KServe",
  settings: noSettings,
  presets: ["all-in-one"],
  source: { overlays: [{ path: /^applications\/kserve\// }] },
  requires: () => ["certManager", "gateway"],
  sharedNamespaces: () => ["kubeflow"],
  build(_, { upstream, enabled }) {
    const objects = upstream.objectsOf("kserve");
    const { address, meshNamespace } = gatewayOf(enabled);
    relocate(objects, "istio-system", meshNamespace);
    const ingress = {
      ...(keepsGatewaysBesidePods(enabled) && { localGateway: `${meshNamespace}/${LOCAL_GATEWAY}` }),
      ...(address.host && { ingressDomain: filtered(address.host, enabled.knative ? "modelHost" : "modelDomain") }),
      // Without Knative this scheme also goes into a model's address inside the cluster, where its Service is plain HTTP.
      ...(address.scheme === "https" && enabled.knative && { urlScheme: "https" }),
    };
    if (Object.keys(ingress).length > 0)
      editEmbeddedJson(mustFind(objects, "ConfigMap", CONFIG).data, "ingress", (config) =>
        Object.assign(config, ingress),
      );
    for (const object of needsInsecureCookies(address) ? objects : []) {
      if (object.kind === "ConfigMap" && /^kserve-models-web-app.*config$/.test(stableName(object)))
        object.data.APP_SECURE_COOKIES = "false";
    }
    const standard = enabled.knative ? undefined : useStandardMode(mustFind(objects, "ConfigMap", CONFIG), enabled);
    return {
      objects: [...objects, ...(standard?.objects ?? [])],
      warnings: standard?.warnings,
      finish: guardExamples(objects),
    };
  },
  workloads: {
    "kserve-controller-manager": { replicas: "elected", metrics: SECURE_METRICS },
    "kserve-localmodel-controller-manager": { replicas: { flag: "--leader-elect" } },
    "llmisvc-controller-manager": { replicas: "elected" },
    "kserve-models-web-app": STATELESS,
  },
  webApp: { listPath: (namespace) => `/kserve-endpoints/api/namespaces/${namespace}/inferenceservices` },
  facts: {
    clusterScoped: CLUSTER_SCOPED.map((kind) => `serving.kserve.io/${kind}`),
    orderings: before([`ConfigMap/${CONFIG}`], CONTROLLERS, READ_AT_START),
    podHints: { joinedImages: [visitExplainerImages] },
  },
  preflight: {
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

/** KServe joins a name and a version. */
function visitExplainerImages({ data }: Manifest, visit: ImageVisitor): string[] {
  for (const [name, { image, defaultImageVersion }] of Object.entries<Record<string, string>>(
    JSON.parse(data?.explainers ?? "{}"),
  )) {
    const reference = `${image}:${defaultImageVersion}`;
    const target = visit(reference, true);
    if (target !== reference)
      editEmbeddedJson(data, "explainers", (all) =>
        Object.assign(all[name], splitTag(target, "image", "defaultImageVersion")),
      );
  }
  return ["explainers"];
}
