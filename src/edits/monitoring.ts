import type { Monitoring } from "../config/common";
import { annotate, groupBy, idOf, type Manifest, podSpecOf } from "../manifest";
import type { Owned } from "../plan/model";
import type { ObjectIndex } from "../plan/object-index";
import { nodeProxyOf } from "../plan/rules/node-proxy";
import { policiesIsolating } from "../validate/network-policies";
import { isInjected } from "../plan/injection";
import { grant } from "./grants";
import { excludePort } from "./sidecars";
import type { Metrics, WorkloadOf } from "./workload";

const apiVersion = "monitoring.coreos.com/v1";
/** Where a sidecar serves its pod's metrics together with its own. It demands no identity there. */
const MERGED = { port: 15020, path: "/stats/prometheus" };

const POD_MONITOR_CRD: Manifest = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "podmonitors.monitoring.coreos.com" },
  spec: {
    group: "monitoring.coreos.com",
    scope: "Namespaced",
    names: { kind: "PodMonitor", plural: "podmonitors" },
    versions: [{ name: "v1", served: true, storage: true }],
  },
};

/** Applies `monitoring` to upstream's workloads, and returns the objects to add. */
export function addMonitors(
  entries: readonly Owned[],
  index: ObjectIndex,
  workloadOf: WorkloadOf,
  settings: Monitoring,
): { added: Owned[]; warnings: string[] } {
  const [added, warnings]: [Owned[], string[]] = [[], []];
  const secured: Owned[] = [];
  for (const entry of entries) {
    const { object, component } = entry;
    const { metrics } = workloadOf(entry) ?? {};
    if (!metrics || (metrics.onlyIfDeclared && !declaredPort(object, metrics.port))) continue;
    const hasSidecar = isInjected(object, index);
    if (metrics.isShared && !hasSidecar) {
      warnings.push(
        `monitoring leaves out ${idOf(object)}: with no sidecar, opening its metrics would open its other pages too.`,
      );
      continue;
    }
    const scraped = hasSidecar ? throughSidecar(object, metrics) : metrics;
    const objects = [
      ...(metrics.turnOn?.(object) ?? []),
      monitorOf(entry, scraped, settings),
      ...policiesFor(object, scraped.port, index, settings),
    ];
    added.push(...objects.map((each) => ({ object: each, component })));
    if (metrics.isSecure) secured.push(entry);
  }
  for (const [first] of groupBy(secured, ({ component }) => component).values())
    added.push(...readerFor(first).map((object) => ({ object, component: first.component })));
  const advice = "Install Prometheus Operator first, or turn `monitoring` off.";
  if (added.length > 0)
    added.push({ object: structuredClone(POD_MONITOR_CRD), component: "monitoring", external: true, advice });
  return { added, warnings };
}

/** Prometheus has no identity in the mesh. A sidecar can pass on only those metrics that are served over plain HTTP. */
function throughSidecar(workload: Manifest, metrics: Metrics): Metrics {
  const { port, path = "/metrics", isSecure } = metrics;
  if (isSecure) excludePort(workload, port);
  else
    annotate(workload.spec.template, {
      "prometheus.io/scrape": "true",
      "prometheus.io/port": String(port),
      "prometheus.io/path": path,
    });
  return isSecure ? metrics : MERGED;
}

function declaredPort(workload: Manifest, containerPort: number): { name?: string } | undefined {
  const ports = podSpecOf(workload).containers.flatMap((container) => container.ports ?? []);
  return ports.find((port) => port.containerPort === containerPort);
}

/** A PodMonitor finds a port by its name, so the port is declared and named if it is not yet. */
function portNameOf(workload: Manifest, containerPort: number): string {
  const { containers } = podSpecOf(workload);
  const present = declaredPort(workload, containerPort);
  const name = `metrics-${containerPort}`;
  if (present) return (present.name ??= name);
  containers[0].ports = [...(containers[0].ports ?? []), { name, containerPort, protocol: "TCP" }];
  return name;
}

function readerNameOf({ component }: Owned): string {
  return `${component.toLowerCase()}-prometheus-reader`;
}

function monitorOf(entry: Owned, { port, path = "/metrics", isSecure }: Metrics, { labels }: Monitoring): Manifest {
  const { metadata, spec } = entry.object;
  // These programs sign their own certificates as they start, so there is no CA to check them against.
  const https = {
    scheme: "https",
    tlsConfig: { insecureSkipVerify: true },
    authorization: { credentials: { name: readerNameOf(entry), key: "token" } },
  };
  return {
    apiVersion,
    kind: "PodMonitor",
    metadata: { name: metadata.name, namespace: metadata.namespace, ...(labels && { labels: { ...labels } }) },
    spec: {
      selector: structuredClone(spec.selector),
      podMetricsEndpoints: [{ port: portNameOf(entry.object, port), path, ...(isSecure && https) }],
    },
  };
}

/** An account that may read metrics and nothing else, with a token for Prometheus to present. */
function readerFor(entry: Owned): Manifest[] {
  const [name, { namespace }] = [readerNameOf(entry), entry.object.metadata];
  const annotations = { "kubernetes.io/service-account.name": name };
  return [
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { name, namespace } },
    {
      apiVersion: "v1",
      kind: "Secret",
      metadata: { name, namespace, annotations },
      type: "kubernetes.io/service-account-token",
    },
    ...grant(
      { name },
      [{ nonResourceURLs: ["/metrics"], verbs: ["get"] }],
      [{ kind: "ServiceAccount", name, namespace }],
    ),
  ];
}

/** A NetworkPolicy closes every port that it does not open, so one is added only to pods that are already isolated. */
function policiesFor(workload: Manifest, port: number, index: ObjectIndex, { namespace }: Monitoring): Manifest[] {
  const policy = (version: string, kind: string, spec: object): Manifest => ({
    apiVersion: version,
    kind,
    metadata: { name: `allow-prometheus-to-${workload.metadata.name}`, namespace: workload.metadata.namespace },
    spec: structuredClone(spec),
  });
  const { selector } = workload.spec;
  const from = [{ namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": namespace } } }];
  const ingress = [{ from, ports: [{ port, protocol: "TCP" }] }];
  const rules = [{ to: [{ operation: { ports: [String(port)] } }] }];
  return [
    ...(policiesIsolating(workload, index).length > 0
      ? [policy("networking.k8s.io/v1", "NetworkPolicy", { podSelector: selector, policyTypes: ["Ingress"], ingress })]
      : []),
    ...(nodeProxyOf(workload, index.facts)
      ? [policy("security.istio.io/v1", "AuthorizationPolicy", { selector, rules })]
      : []),
  ];
}
