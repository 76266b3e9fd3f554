import type { Facts, Pattern } from "../plan/model";

function before(firsts: Pattern[], thens: Pattern[], reason: string): Facts["orderings"] {
  return firsts.flatMap((first) => thens.map((then) => ({ first, then, reason })));
}

function server(name: string, service = name): Pattern[] {
  return [`Deployment/${name}`, `Service/${service}`];
}

function deployments(...names: string[]): Pattern[] {
  return names.map((name): Pattern => `Deployment/${name}`);
}

function onWrite(apiGroups: string[], resources: string[], ...more: string[]): object[] {
  return [{ apiGroups, apiVersions: ["*"], operations: ["CREATE", "UPDATE", ...more], resources }];
}

const KNATIVE_GROUPS = ["autoscaling.internal.knative.dev", "networking.internal.knative.dev", "serving.knative.dev"];
const KNATIVE_RESOURCES = [
  ...["certificates", "configurations", "domainmappings", "ingresses", "metrics", "podautoscalers"],
  ...["revisions", "routes", "serverlessservices", "services"],
];

export const FACTS: Facts = {
  orderings: [
    ...before(
      server("istiod"),
      deployments("istio-ingressgateway", "cluster-local-gateway"),
      "configures it and writes its root certificate",
    ),
    ...before(
      ["ConfigMap/istio", "ConfigMap/istio-sidecar-injector"],
      deployments("istiod"),
      "is what it reads through the API as it starts",
    ),
    ...before(
      ["ConfigMap/*", "Secret/*"],
      deployments("activator", "autoscaler", "controller", "webhook", "net-istio-controller", "net-istio-webhook"),
      "is what Knative reads through the API as it starts",
    ),
    ...before(["Service/autoscaler"], deployments("activator"), "is what it reports to before it turns Ready"),
    ...before(
      ["ConfigMap/inferenceservice-config"],
      deployments("kserve-controller-manager", "kserve-localmodel-controller-manager", "llmisvc-controller-manager"),
      "is what it reads through the API as it starts",
    ),
    ...before(
      ["ConfigMap/workflow-controller-configmap"],
      deployments("workflow-controller"),
      "is what it reads through the API as it starts",
    ),
    ...before(
      server("mysql"),
      deployments("ml-pipeline", "metadata-grpc-deployment", "cache-server"),
      "is its database",
    ),
    ...before(server("seaweedfs"), deployments("ml-pipeline"), "is its object store"),
    ...before(
      ["AuthorizationPolicy/mysql", "DestinationRule/ml-pipeline-mysql"],
      deployments("mysql"),
      "lets clients through the mesh to it",
    ),
    ...before(
      ["AuthorizationPolicy/seaweedfs-service", "DestinationRule/ml-pipeline-seaweedfs"],
      deployments("seaweedfs"),
      "lets clients through the mesh to it",
    ),
    ...before(
      server("kubeflow-pipelines-profile-controller"),
      ["DecoratorController/kubeflow-pipelines-profile-controller"],
      "answers its hook",
    ),
    ...before(
      [...server("dex"), "NetworkPolicy/allow-istio-and-oauth2-proxy"],
      ["RequestAuthentication/dex-jwt"],
      "serves the keys that istiod fetches for it at once",
    ).map((ordering) => ({ ...ordering, acrossNamespaces: true })),
    ...before(["LimitRange/quota-defaults"], ["Deployment/*"], "gives its containers the amounts that a quota demands"),
    ...before(["StatefulSet/metacontroller"], ["DecoratorController/*", "CompositeController/*"], "runs it"),
    ...before(server("katib-mysql"), deployments("katib-db-manager"), "is its database"),
    ...before(server("model-registry-db"), deployments("model-registry-deployment"), "is its database"),
    ...before(
      ["ResourceFlavor/*", "Cohort/*"],
      ["ClusterQueue/*"],
      "may be in use by it, and cannot be deleted until it is gone",
    ),
  ],
  namespaces: ["auth", "cert-manager", "istio-system", "knative-serving", "kube-system", "kubeflow"],
  lateRules: {
    "config.webhook.serving.knative.dev": onWrite([""], ["configmaps"]),
    "config.webhook.istio.networking.internal.knative.dev": onWrite([""], ["configmaps"]),
    "webhook.istio.networking.internal.knative.dev": onWrite(["apps"], ["deployments"]),
    "webhook.serving.knative.dev": onWrite(KNATIVE_GROUPS, KNATIVE_RESOURCES),
    "validation.webhook.serving.knative.dev": onWrite(KNATIVE_GROUPS, KNATIVE_RESOURCES, "DELETE"),
  },
  injectors: { istiod: { mark: "sidecar.istio.io/status", helpers: ["DaemonSet/istio-cni-node"] } },
  caInjector: "Deployment/cert-manager-cainjector",
  namespaceMakers: {
    "kubeflow.org/Profile": {
      "istio-injection": "enabled",
      "app.kubernetes.io/part-of": "kubeflow-profile",
      "katib.kubeflow.org/metrics-collector-injection": "enabled",
      "pod-security.kubernetes.io/enforce": "baseline",
    },
  },
};
