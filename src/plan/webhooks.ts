import { append, groupOf, keyOf, selects, unique, versionOf, webhooksIn } from "../manifest";
import type { Manifest, V1MutatingWebhook, V1RuleWithOperations } from "../manifest";
import type { WebhookGate } from "./model";
import type { ObjectIndex } from "./object-index";

export interface Webhook {
  configuration: Manifest;
  /** The entry under `webhooks`. */
  spec: V1MutatingWebhook;
  rules: V1RuleWithOperations[];
}

export function webhooksOf(configuration: Manifest, index: ObjectIndex): Webhook[] {
  return webhooksIn(configuration).map((spec) => ({
    configuration,
    spec,
    rules: spec.rules?.length ? spec.rules : (index.facts.lateRules[spec.name] ?? []),
  }));
}

function webhooksByResource(index: ObjectIndex): Map<string, Webhook[]> {
  const found = new Map<string, Webhook[]>();
  for (const kind of ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"]) {
    for (const webhook of index.ofKind(kind).flatMap((configuration) => webhooksOf(configuration, index))) {
      for (const { apiGroups = [], resources = [] } of webhook.rules) {
        for (const group of apiGroups) {
          for (const resource of resources) append(found, `${group}/${resource.replace("*/*", "*")}`, webhook);
        }
      }
    }
  }
  return found;
}

/** The webhooks that the API server may call for this object. `matchConditions` are taken to hold. */
export function webhooksMatching(object: Manifest, index: ObjectIndex, operations?: string[]): Webhook[] {
  // The API server never sends webhook configurations to a webhook, so that a broken one can be removed.
  if (groupOf(object) === "admissionregistration.k8s.io") return [];
  const [group, plural] = [groupOf(object), index.kinds.pluralOf(object)];
  const { namespace, name, labels } = object.metadata;
  const judgedNamespace = object.kind === "Namespace" ? name : namespace;
  const has = (list: string[] = [], ...values: string[]): boolean => ["*", ...values].some((one) => list.includes(one));
  const applies = (rule: V1RuleWithOperations, spec: V1MutatingWebhook): boolean =>
    has(rule.apiGroups, group) &&
    has(rule.resources, plural, "*/*") &&
    has(rule.operations, ...(operations ?? ["CREATE", "UPDATE", "DELETE"])) &&
    (spec.matchPolicy !== "Exact" || has(rule.apiVersions, versionOf(object))) &&
    has([rule.scope ?? "*"], namespace ? "Namespaced" : "Cluster");
  const candidates = [`${group}/${plural}`, `${group}/*`, `*/${plural}`, "*/*"].flatMap(
    (resource) => index.derive(webhooksByResource).get(resource) ?? [],
  );
  return unique(candidates).filter(
    ({ rules, spec }) =>
      rules.some((rule) => applies(rule, spec)) &&
      selects(spec.objectSelector, labels) &&
      (!judgedNamespace || selects(spec.namespaceSelector, index.namespaceLabels(judgedNamespace))),
  );
}

export function asksForInjectedCa({ metadata }: Manifest): boolean {
  return Object.keys(metadata.annotations ?? {}).some((key) => key.startsWith("cert-manager.io/inject-"));
}

/** With no CA and nobody asked to supply one, the backend must publish its own, and looks for this object to do so. */
export function isSelfCertifying(configuration: Manifest): boolean {
  const webhooks = webhooksIn(configuration);
  return !asksForInjectedCa(configuration) && webhooks.some(({ clientConfig }) => !clientConfig?.caBundle);
}

export function gateFor(webhook: Webhook, index: ObjectIndex, samples: Manifest[], mark?: string): WebhookGate {
  const { configuration, spec } = webhook;
  const { component, external } = index.ownerOf(configuration);
  const subject = samples.map(({ kind, metadata }) => `${kind}/${metadata.namespace ?? ""}`);
  return {
    type: "webhook",
    key: [keyOf(configuration), spec.name, ...subject, mark].join(" "),
    component,
    name: spec.name,
    configuration: external ? undefined : configuration,
    mutating: configuration.kind === "MutatingWebhookConfiguration",
    backends: external ? [] : index.backendOf(spec.clientConfig?.service).workloads,
    samples,
    mark,
  };
}
