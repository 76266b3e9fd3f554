import { groupOf, keyOf, labelsSatisfying, type Manifest, podTemplateOf } from "../../manifest";
import type { ObjectIndex } from "../object-index";
import type { Rule, ServiceNeed } from "../rule";
import { samplePod } from "../samples";
import { gateFor, type Webhook, webhooksMatching } from "../webhooks";

function needOf(webhook: Webhook, index: ObjectIndex, subject: Manifest, isPod: boolean): ServiceNeed {
  const { configuration, spec } = webhook;
  const { service, workloads } = index.backendOf(spec.clientConfig?.service);
  const injector = index.facts.injectors[spec.clientConfig?.service?.name ?? ""];
  const injects = isPod && injector !== undefined && configuration.kind === "MutatingWebhookConfiguration";
  const sample = isPod ? samplePod(subject.metadata.namespace, labelsSatisfying(spec.objectSelector)) : subject;
  // A dry run through a webhook that fails open succeeds whether or not the webhook answered.
  const isProvable = injects || spec.failurePolicy !== "Ignore";
  return {
    strength: "service",
    // Injectors are ordered before other webhooks. A webhook's pods then get their sidecar even if that webhook also
    // matches the injector's objects.
    service: `${injects ? "0" : "1"} ${keyOf(configuration)} ${spec.name}`,
    first: [
      configuration,
      ...service,
      ...workloads,
      ...(injects ? injector.helpers.flatMap((each) => index.matching(each)) : []),
    ],
    reason: `is part of the webhook that ${injects ? "injects" : "admits"} ${isPod ? "its pods" : "it"} (${spec.name})`,
    gate: isProvable ? gateFor(webhook, index, [sample], injects ? injector.mark : undefined) : undefined,
    blocker: configuration,
  };
}

/**
 * cert-manager makes a CertificateRequest for each Certificate. Its mutating webhook names the requester, and without that
 * its validating one refuses the request and cert-manager backs off. No sample of a request is valid, so there is no gate.
 */
export const admissionBeforeCertificate: Rule = (object, index) => {
  if (object.kind !== "Certificate" || groupOf(object) !== "cert-manager.io") return [];
  const request = { ...object, kind: "CertificateRequest" };
  return webhooksMatching(request, index, ["CREATE"])
    .filter(({ configuration }) => configuration.kind === "MutatingWebhookConfiguration")
    .map((webhook) => ({
      ...needOf(webhook, index, request, false),
      reason: `is part of the webhook that admits its requests (${webhook.spec.name})`,
      gate: undefined,
    }));
};

/** A webhook that does not answer rejects what it matches, and an injector that is late leaves pods without sidecars. */
export const admissionBeforeObject: Rule = (object, index) => {
  const template = podTemplateOf(object);
  const pod = template && samplePod(object.metadata.namespace, template.metadata?.labels ?? {});
  const ownWebhooks = object.kind === "Pod" ? [] : webhooksMatching(object, index);
  return [
    ...ownWebhooks.map((webhook) => needOf(webhook, index, object, false)),
    ...(pod ? webhooksMatching(pod, index, ["CREATE"]).map((webhook) => needOf(webhook, index, pod, true)) : []),
  ];
};
