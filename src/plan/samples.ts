import { isWebhookConfiguration, labelsSatisfying, unique } from "../manifest";
import type { Labels, Loose, Manifest, V1CustomResourceDefinitionVersion } from "../manifest";
import type { WebhookGate } from "./model";
import type { ObjectIndex } from "./object-index";
import { gateFor, type Webhook, webhooksMatching, webhooksOf } from "./webhooks";

const SAMPLE_NAME = "pulumi-kubeflow-probe";
const SAMPLES_PER_GATE = 3;

/** Only ever a dry run. It satisfies Pod Security `restricted` and a quota, so that only a webhook can stop it. */
export function samplePod(namespace: string | undefined, labels: Labels): Manifest {
  const amounts = { cpu: "10m", memory: "16Mi" };
  const securityContext = {
    runAsNonRoot: true,
    allowPrivilegeEscalation: false,
    capabilities: { drop: ["ALL"] },
  };
  const container = { name: "probe", image: "registry.k8s.io/pause:3.10", securityContext };
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: SAMPLE_NAME, namespace, labels },
    spec: {
      // On the pod, so that a sidecar which has no profile of its own inherits it.
      securityContext: { seccompProfile: { type: "RuntimeDefault" } },
      containers: [{ ...container, resources: { requests: amounts, limits: amounts } }],
    },
  };
}

function sampleDeployment(namespace: string, labels: Labels): Manifest {
  const matchLabels = { app: SAMPLE_NAME };
  const template = { metadata: { labels: matchLabels }, spec: samplePod(namespace, matchLabels).spec };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: SAMPLE_NAME, namespace, labels },
    spec: { selector: { matchLabels }, template },
  };
}

/** The smallest value that a schema's `required`, `enum` and minimums allow. */
function smallestValue(schema: Loose = {}): unknown {
  if (schema.default !== undefined || schema.enum) return schema.default ?? schema.enum[0];
  if (schema.type === "array") return Array.from({ length: schema.minItems ?? 0 }, () => smallestValue(schema.items));
  if (schema.type === "string") return "probe";
  if (schema.type === "boolean") return false;
  if (["integer", "number"].includes(schema.type) || schema["x-kubernetes-int-or-string"]) return schema.minimum ?? 1;
  const required: string[] = schema.required ?? [];
  const names = unique([...required, ...Object.keys(schema.properties ?? {})]).slice(
    0,
    Math.max(required.length, schema.minProperties ?? 0),
  );
  return Object.fromEntries(names.map((name) => [name, smallestValue(schema.properties?.[name])]));
}

function sampleOf({ spec }: Manifest, namespace: string, labels: Labels): Manifest {
  const version = spec.versions.find((each: V1CustomResourceDefinitionVersion) => each.storage) ?? spec.versions[0];
  return {
    apiVersion: `${spec.group}/${version.name}`,
    kind: spec.names.kind,
    metadata: { name: SAMPLE_NAME, namespace: spec.scope === "Namespaced" ? namespace : undefined, labels },
    spec: smallestValue(version.schema?.openAPIV3Schema?.properties?.spec),
  };
}

function samplesFor(webhook: Webhook, index: ObjectIndex): Manifest[] {
  const labels = labelsSatisfying(webhook.spec.objectSelector);
  const groups = webhook.rules.flatMap((rule) => rule.apiGroups ?? []);
  const crds = index.ofKind("CustomResourceDefinition").filter(({ spec }) => groups.includes(spec.group));
  const isMatched = (sample: Manifest): boolean =>
    webhooksMatching(sample, index, ["CREATE"]).some(({ spec }) => spec === webhook.spec);
  for (const namespace of [webhook.spec.clientConfig?.service?.namespace ?? "default", "default"]) {
    const configMap = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: SAMPLE_NAME, namespace, labels } };
    const custom = crds.map((crd) => sampleOf(crd, namespace, labels));
    const samples = [...custom, configMap, samplePod(namespace, labels), sampleDeployment(namespace, labels)].filter(
      isMatched,
    );
    if (samples.length > 0) return samples.slice(0, SAMPLES_PER_GATE);
  }
  return [];
}

/**
 * One gate for each webhook configuration of a component, whether or not the plan holds anything that it matches:
 * the user's first object comes straight after the install.
 */
export function closingGates(objects: readonly Manifest[], index: ObjectIndex): WebhookGate[] {
  const component = (object: Manifest): string => index.ownerOf(object).component;
  return objects.filter(isWebhookConfiguration).flatMap((configuration) => {
    const closed = webhooksOf(configuration, index).filter(({ spec }) => spec.failurePolicy !== "Ignore");
    const gates = closed.map((webhook) => gateFor(webhook, index, samplesFor(webhook, index)));
    // Another component's kind may not be established yet, and a sample of it would meet that component's webhooks.
    const isOwnKind = (sample: Manifest): boolean => {
      const crd = index.kinds.crdOf(sample);
      return crd !== undefined && component(crd) === component(configuration);
    };
    const best = gates.find(({ samples }) => samples.some(isOwnKind)) ?? gates.find(({ samples }) => samples.length);
    return best ? [best] : gates.slice(0, 1);
  });
}
