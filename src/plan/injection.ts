import { type Labels, type Manifest, podTemplateOf } from "../manifest";
import type { ObjectIndex } from "./object-index";

export const INJECT = "sidecar.istio.io/inject";

/** Whether Istio's injector gives a workload's pods a sidecar, by the labels that its webhooks select. */
export function isInjected(workload: Manifest, index: ObjectIndex): boolean {
  const { metadata: { labels = {}, annotations = {} } = {}, spec } = podTemplateOf(workload) ?? {};
  if (!spec || spec.hostNetwork || (labels[INJECT] ?? annotations[INJECT]) === "false") return false;
  const namespace = index.namespaceLabels(workload.metadata.namespace ?? "default");
  if ("istio-injection" in namespace) return namespace["istio-injection"] === "enabled";
  return "istio.io/rev" in namespace || "istio.io/rev" in labels || labels[INJECT] === "true";
}

/** The labels that a workload's pods end up with. Network policies may select the ones that the injector adds. */
export function podLabelsOf(workload: Manifest, index: ObjectIndex): Labels {
  const labels: Labels = podTemplateOf(workload)?.metadata?.labels ?? {};
  if (!isInjected(workload, index)) return labels;
  return {
    "security.istio.io/tlsMode": "istio",
    "service.istio.io/canonical-name": labels["app.kubernetes.io/name"] ?? labels.app ?? workload.metadata.name,
    "service.istio.io/canonical-revision": labels["app.kubernetes.io/version"] ?? labels.version ?? "latest",
    ...labels,
  };
}
