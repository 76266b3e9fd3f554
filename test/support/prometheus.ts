// A real Prometheus in the sandbox, configured from the PodMonitors as Prometheus Operator would configure it.
import { expect } from "vitest";
import { selects } from "../../src/manifest";
import { eventually, type Lab } from "../rig/lab";
import { access, core, namespace } from "./objects";
import { POD_MONITORS } from "./production";

/** Where `monitoring: true` expects Prometheus. */
const HOME = "monitoring";
const RECONCILES = "controller_runtime_reconcile_total";
const ADMITS = "controller_runtime_webhook_requests_total";
const FLASK = "flask_exporter_info";
/** An idle part of Knative has only its runtime's metrics. A sidecar's own start with `istio_agent_`. */
const KNATIVE = "kn_.+|go_goroutine_count";

/** By monitor, a pattern for the names of metrics that its program serves, and that a sidecar does not. */
export const OWN_METRICS = {
  "cert-manager": "certmanager_.+",
  "cert-manager-cainjector": RECONCILES,
  "cert-manager-webhook": ADMITS,
  istiod: "pilot_.+",
  "istio-cni-node": "istio_cni_.+",
  "istio-ingressgateway": "envoy_server_live",
  "cluster-local-gateway": "envoy_server_live",
  dex: "http_requests_total",
  "oauth2-proxy": "oauth2_proxy_.+",
  activator: KNATIVE,
  autoscaler: KNATIVE,
  controller: KNATIVE,
  webhook: KNATIVE,
  "net-istio-controller": KNATIVE,
  "net-istio-webhook": KNATIVE,
  "kserve-controller-manager": RECONCILES,
  "jobset-controller-manager": RECONCILES,
  "kubeflow-trainer-controller-manager": RECONCILES,
  "kueue-controller-manager": "kueue_.+",
  "kuberay-operator": RECONCILES,
  "training-operator": RECONCILES,
  "spark-operator-controller": RECONCILES,
  "spark-operator-webhook": ADMITS,
  "katib-controller": RECONCILES,
  "ml-pipeline": "run_server_.+",
  "ml-pipeline-scheduledworkflow": "go_info",
  "workflow-controller": "argo_workflows_.+",
  metacontroller: RECONCILES,
  seaweedfs: "SeaweedFS_.+",
  centraldashboard: "nodejs_version_info",
  "profiles-deployment": RECONCILES,
  "notebook-controller-deployment": RECONCILES,
  "pvcviewer-controller-manager": RECONCILES,
  "tensorboard-controller-deployment": RECONCILES,
  "jupyter-web-app-deployment": FLASK,
  "volumes-web-app-deployment": FLASK,
  "tensorboards-web-app-deployment": FLASK,
};

/** The sandbox starts these two from a `main` of its own, which serves no metrics. */
const WITH_OWN_MAIN = ["cert-manager", "cert-manager-cainjector"];

/** Call it before an install with `monitoring: true`. */
export async function prepareMonitoring(lab: Lab) {
  await lab.apply(POD_MONITORS);
  await lab.kubectl(`wait --for=condition=Established crd/${POD_MONITORS.metadata.name}`);
}

const keep = (label, regex) => ({ action: "keep", source_labels: [`__meta_kubernetes_pod_${label}`], regex });

/** `token` is the one that the monitor's `authorization` names. */
export function scrapeConfigOf({ metadata, spec }, token?: string) {
  const [{ port, path, scheme, tlsConfig }] = spec.podMetricsEndpoints;
  expect(spec.selector.matchExpressions).toBeUndefined();
  const labels = Object.entries<string>(spec.selector.matchLabels);
  return {
    job_name: metadata.name,
    metrics_path: path,
    scheme,
    tls_config: tlsConfig && { insecure_skip_verify: tlsConfig.insecureSkipVerify },
    authorization: token && { credentials: token },
    kubernetes_sd_configs: [{ role: "pod", namespaces: { names: [metadata.namespace] } }],
    relabel_configs: [
      keep("phase", "Running"),
      keep("container_port_name", port),
      ...labels.map(([key, value]) => keep(`label_${key.replace(/\W/g, "_")}`, value)),
    ],
  };
}

async function tokenOf(lab: Lab, { metadata, spec }) {
  const credentials = spec.podMetricsEndpoints[0].authorization?.credentials;
  const secret = credentials && (await lab.get(`secret ${credentials.name} -n ${metadata.namespace}`));
  return secret && atob(secret.data[credentials.key]);
}

/** It has no sidecar and no label, and may only list pods. Returns a function that calls its API. */
async function startPrometheus(lab: Lab, monitors) {
  const jobs = await Promise.all(monitors.map(async (each) => scrapeConfigOf(each, await tokenOf(lab, each))));
  const config = { global: { scrape_interval: "20s", scrape_timeout: "20s" }, scrape_configs: jobs };
  const container = {
    name: "prometheus",
    image: "busybox",
    command: ["/sandbox/bin/prometheus", "--config.file=/config/prometheus.yml", "--storage.tsdb.path=/data"],
    readinessProbe: { httpGet: { path: "/-/ready", port: 9090 }, periodSeconds: 2 },
    volumeMounts: ["config", "data"].map((name) => ({ name, mountPath: `/${name}` })),
  };
  const volumes = [
    { name: "config", secret: { secretName: "prometheus" } },
    { name: "data", emptyDir: {} },
  ];
  await lab.apply([
    namespace(HOME),
    ...access(`${HOME}/prometheus`, [{ apiGroups: [""], resources: ["pods"], verbs: ["get", "list", "watch"] }] as any),
    core("Secret", `${HOME}/prometheus`, { data: { "prometheus.yml": btoa(JSON.stringify(config)) } }),
    core("Pod", `${HOME}/prometheus`, { spec: { serviceAccountName: "prometheus", containers: [container], volumes } }),
  ]);
  await lab.kubectl(`wait --for=condition=Ready -n ${HOME} pod/prometheus --timeout=180s`);
  return async (path) =>
    JSON.parse(await lab.kubectl(`exec -n ${HOME} prometheus -- curl -sS http://127.0.0.1:9090/api/v1/${path}`)).data;
}

/** Whether the monitor's pods run no stand-in, neither as the program nor as a proxy in front of its metrics. */
function isReal({ metadata, spec }, pods) {
  const own = pods.filter(
    (pod) => pod.metadata.namespace === metadata.namespace && selects(spec.selector, pod.metadata.labels),
  );
  expect(own.length, `the pods of the monitor ${metadata.name}`).toBeGreaterThan(0);
  const commands = own.flatMap((pod) => pod.spec.containers.map(({ command }) => command?.[0] ?? ""));
  return !WITH_OWN_MAIN.includes(metadata.name) && !commands.some((command) => command.endsWith("/stand-in"));
}

/**
 * Fails unless Prometheus collects, through each monitor of a real program, a metric that is that program's own. Returns the
 * names of the monitors that were `proven`, and of those that were `leftOut` because the sandbox stands in for them.
 */
export async function expectOwnMetrics(lab: Lab) {
  const [monitors, pods] = await Promise.all(["podmonitors", "pods"].map((kind) => lab.list(`${kind} -A`)));
  const names = monitors.map(({ metadata }) => metadata.name);
  const proven = names.filter((_, at) => isReal(monitors[at], pods));
  expect(proven.length, "the monitors of real programs").toBeGreaterThan(0);
  expect(Object.keys(OWN_METRICS)).toEqual(expect.arrayContaining(proven));
  try {
    const ask = await startPrometheus(lab, monitors);
    const query = proven.map((job) => `count by (job) ({job="${job}",__name__=~"${OWN_METRICS[job]}"})`).join(" or ");
    const lacking = async () => {
      const { result } = await ask(`query?${new URLSearchParams({ query })}`);
      return proven.filter((job) => !result.some(({ metric }) => metric.job === job));
    };
    await eventually("each program's metric", async () => (await lacking()).length === 0).catch(async (error) => {
      const { activeTargets } = await ask("targets?state=active");
      const lines = (await lacking()).map((job) => {
        const { scrapeUrl, health, lastError } = activeTargets.find(({ labels }) => labels.job === job) ?? {};
        return `${job} gave no ${OWN_METRICS[job]}: ${scrapeUrl ? `${scrapeUrl} is ${health}. ${lastError}` : "it has no target."}`;
      });
      throw new Error([error.message, ...lines].join("\n"));
    });
  } finally {
    await lab.kubectl(`delete pod prometheus -n ${HOME} --ignore-not-found`);
  }
  return { proven, leftOut: names.filter((name) => !proven.includes(name)) };
}
