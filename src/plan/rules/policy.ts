import { podTemplateOf, selects } from "../../manifest";
import { preferred, type Rule } from "../rule";

/** A pod that starts before its policies is briefly unprotected, or cut off by the one that denies by default. */
export const policyBeforePods: Rule = (object, index) => {
  const template = podTemplateOf(object);
  if (!template) return [];
  const { namespace, name } = object.metadata;
  const declared = template.metadata?.labels ?? {};
  // Istio's injector adds this label, and Trainer's policies select by it.
  const canonicalName = declared["app.kubernetes.io/name"] ?? declared.app ?? name;
  const labels = { "service.istio.io/canonical-name": canonicalName, ...declared };
  const policies = index
    .inNamespace(namespace, "NetworkPolicy")
    .filter(({ spec }) => selects(spec?.podSelector, labels));
  const limits = ["ResourceQuota", "LimitRange"].flatMap((kind) => index.inNamespace(namespace, kind));
  return [
    ...policies.map((policy) => preferred(policy, "selects its pods")),
    ...limits.map((limit) => preferred(limit, "limits its pods")),
  ];
};
