/** Node runs the gates of Trainer and JobSet, and no stand-in could pass their certificates on. */
const controllers = ["cert-manager", "trainer", "jobset", "node"];
const mesh = ["pilot-discovery", "pilot-agent", "install-cni", "istio-cni", "envoy", "envoy-bootstrap"];
const login = ["kube-network-policies", ...mesh, "dex", "oauth2-proxy"];
const knative = ["webhook", "controller", "activator", "autoscaler", "queue"].map((name) => `knative-${name}`);
const katib = ["katib-controller", "katib-db-manager", "katib-ui", "suggestion-goptuna", "file-metrics-collector"];

/** Sets of real programs for the sandbox to run, by their names in `stacks/local/sandbox/tools.sh`. */
export const CONTROLLERS = {
  platform: controllers,
  batch: ["jobset", "kueue", "trainer-2.2", "kuberay", "training-operator"],
  pipelines: ["mysqld", "weed"],
  kserve: ["cert-manager"],
  login,
  /** Every program of the platform that can be had. Those that share cert-manager's libraries are built straight after it. */
  real: [...controllers, ...katib, "spark-operator", ...login, "mysqld", "weed", ...knative],
};

/** Rough minutes to build each on two cores, when it follows the others of its set. The rest take a few seconds. */
const BUILD_MINUTES: Record<string, number> = {
  pulumi: 7,
  "pulumi-language-nodejs": 1,
  "pulumi-resource-kubernetes": 12,
  etcd: 1.5,
  "cert-manager": 4.5,
  trainer: 2.5,
  jobset: 0.7,
  kueue: 7,
  kuberay: 3.5,
  "training-operator": 3,
  "pilot-discovery": 8.5,
  dex: 2.5,
  weed: 2.5,
  "katib-controller": 1,
  "knative-webhook": 3.5,
  "knative-controller": 1,
  "spark-operator": 1,
};

export function minutesToBuild(names: readonly string[], others: Record<string, number> = {}): number {
  return Math.ceil(names.reduce((sum, name) => sum + (BUILD_MINUTES[name] ?? others[name] ?? 0.25), 0));
}
