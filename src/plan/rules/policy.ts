import { podTemplateOf, selects } from "../../manifest";
import { podLabelsOf } from "../injection";
import { preferred, type Rule } from "../rule";

/** A pod that starts before its policies is briefly unprotected, or cut off by the one that denies by default. */
export const policyBeforePods: Rule = (object, index) => {
  if (!podTemplateOf(object)) return [];
  const { namespace } = object.metadata;
  const labels = podLabelsOf(object, index);
  const policies = index
    .inNamespace(namespace, "NetworkPolicy")
    .filter(({ spec }) => selects(spec?.podSelector, labels));
  const limits = ["ResourceQuota", "LimitRange"].flatMap((kind) => index.inNamespace(namespace, kind));
  return [
    ...policies.map((policy) => preferred(policy, "selects its pods")),
    ...limits.map((limit) => preferred(limit, "limits its pods")),
  ];
};
