const controllers = ["cert-manager", "trainer", "jobset"];
const mesh = ["pilot-discovery", "pilot-agent", "install-cni", "istio-cni", "envoy", "envoy-bootstrap"];
const login = [...mesh, "dex", "oauth2-proxy", "kube-network-policies"];
const katib = ["katib-controller", "katib-db-manager", "katib-ui", "suggestion-goptuna", "file-metrics-collector"];

/** Sets of real programs for the sandbox to run, by their names in `test/sandbox/tools.sh`. */
export const CONTROLLERS = {
  platform: controllers,
  batch: ["jobset", "kueue", "trainer-2.2", "kuberay", "training-operator"],
  login,
  /** Every program of the platform that can be had. */
  real: [
    ...controllers,
    ...login,
    "mysqld",
    "weed",
    ...katib,
    "knative-webhook",
    "knative-controller",
    "spark-operator",
  ],
};

/** Minutes to build each on two cores, when it follows the others of its set. The rest take a few seconds. */
const BUILD_MINUTES: Record<string, number> = {
  pulumi: 7,
};

export function minutesToBuild(names: readonly string[]): number {
  return Math.ceil(names.reduce((sum, name) => sum + (BUILD_MINUTES[name] ?? 0.25), 0));
}
