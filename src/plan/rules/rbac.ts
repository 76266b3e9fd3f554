import { podTemplateOf } from "../../manifest";
import { accountOf, accountsBoundBy, bindingsOf, partsOf, rolesGrantedBy } from "../access";
import { preferred, required, type Rule } from "../rule";

/** A pod is refused without its account, and a controller that starts without its rights backs off. */
export const accessBeforeUse: Rule = (object, index) => {
  const { namespace, annotations } = object.metadata;
  if (object.kind === "RoleBinding" || object.kind === "ClusterRoleBinding") {
    const accounts = accountsBoundBy(object).flatMap((each) =>
      index.get("", "ServiceAccount", each.namespace, each.name),
    );
    return [
      ...rolesGrantedBy(object, index).map((role) => required(role, "holds the rules that it grants")),
      ...accounts.map((account) => required(account, "is its subject")),
    ];
  }
  if (object.kind === "Secret") {
    const accounts = index.get("", "ServiceAccount", namespace, annotations?.["kubernetes.io/service-account.name"]);
    return accounts.map((account) => required(account, "is the account of this token"));
  }
  if (!podTemplateOf(object)) return [];
  return [
    ...index.get("", "ServiceAccount", namespace, accountOf(object)).map((each) => required(each, "is its account")),
    ...bindingsOf(object, index).map((binding) => required(binding, "grants its account rights")),
  ];
};

/**
 * When a ClusterRole is deleted, Kubernetes rewrites each role that aggregates it, which brings that role back if it
 * has just been deleted too. In this order a destroy removes the aggregating role first.
 */
export const partsBeforeAggregate: Rule = (object, index) =>
  partsOf(object, index).map((part) => preferred(part, "is aggregated into it"));
