import { append, groupBy, labelsSatisfying, podSpecOf, selects, unique } from "../manifest";
import type { Manifest, RbacV1Subject, V1LabelSelector, V1PolicyRule } from "../manifest";
import { type ObjectIndex, RBAC } from "./object-index";

export function accountOf(workload: Manifest): string {
  const spec = podSpecOf(workload);
  return spec.serviceAccountName ?? spec.serviceAccount ?? "default";
}

export function accountsBoundBy(binding: Manifest): { namespace?: string; name: string }[] {
  return (binding.subjects ?? [])
    .filter((subject: RbacV1Subject) => subject.kind === "ServiceAccount")
    .map(({ namespace = binding.metadata.namespace, name }: RbacV1Subject) => ({ namespace, name }));
}

function bindingsByAccount(index: ObjectIndex): Map<string, Manifest[]> {
  const bindings = new Map<string, Manifest[]>();
  for (const binding of [...index.ofKind("RoleBinding"), ...index.ofKind("ClusterRoleBinding")]) {
    for (const { namespace, name } of accountsBoundBy(binding)) append(bindings, `${namespace}/${name}`, binding);
  }
  return bindings;
}

export function bindingsOf(workload: Manifest, index: ObjectIndex): Manifest[] {
  return index.derive(bindingsByAccount).get(`${workload.metadata.namespace}/${accountOf(workload)}`) ?? [];
}

export function roleOf({ roleRef, metadata }: Manifest, index: ObjectIndex): Manifest[] {
  return index.get(RBAC, roleRef?.kind, roleRef?.kind === "Role" ? metadata.namespace : undefined, roleRef?.name);
}

/** The role that a binding names, with the roles whose rules are aggregated into it. */
export function rolesGrantedBy(binding: Manifest, index: ObjectIndex): Manifest[] {
  const roles = new Set(roleOf(binding, index));
  for (const role of roles) for (const part of partsOf(role, index)) roles.add(part);
  return [...roles];
}

function clusterRolesByLabel(index: ObjectIndex): Map<string, Manifest[]> {
  const roles = new Map<string, Manifest[]>();
  for (const role of index.ofKind("ClusterRole"))
    for (const label of Object.keys(role.metadata.labels ?? {})) append(roles, label, role);
  return roles;
}

/** The roles whose rules are aggregated into this one. */
export function partsOf(role: Manifest, index: ObjectIndex): Manifest[] {
  return (role.aggregationRule?.clusterRoleSelectors ?? []).flatMap((selector: V1LabelSelector) => {
    const [label] = Object.keys(labelsSatisfying(selector));
    const candidates = label ? (index.derive(clusterRolesByLabel).get(label) ?? []) : index.ofKind("ClusterRole");
    return candidates.filter((part) => part !== role && selects(selector, part.metadata.labels));
  });
}

const CLUSTER_ADMIN = { apiGroups: ["*"], resources: ["*"], verbs: ["*"] };

function crdsByGroup(index: ObjectIndex): Map<string, Manifest[]> {
  return groupBy(index.ofKind("CustomResourceDefinition"), (crd) => crd.spec.group);
}

function crdsByComponent(index: ObjectIndex): Map<string, Manifest[]> {
  return groupBy(index.ofKind("CustomResourceDefinition"), (crd) => index.ownerOf(crd).component);
}

/** The CRDs of the kinds on which a workload may use one of `verbs`, or any verb. */
export function crdsUsedBy(workload: Manifest, index: ObjectIndex, verbs?: string[]): Manifest[] {
  const rules = bindingsOf(workload, index).flatMap((binding): V1PolicyRule[] =>
    binding.roleRef?.name === "cluster-admin"
      ? [CLUSTER_ADMIN]
      : rolesGrantedBy(binding, index).flatMap((role) => role.rules ?? []),
  );
  // A wildcard over groups says nothing about other components' kinds.
  const inGroup = (group: string): Manifest[] =>
    (group === "*"
      ? index.derive(crdsByComponent).get(index.ownerOf(workload).component)
      : index.derive(crdsByGroup).get(group)) ?? [];
  const names = (rule: V1PolicyRule, { spec }: Manifest): boolean =>
    ["*", spec.names.plural, `${spec.names.plural}/finalizers`].some((name) => rule.resources?.includes(name));
  return unique(
    rules
      .filter((rule) => !verbs || ["*", ...verbs].some((verb) => rule.verbs?.includes(verb)))
      .flatMap((rule) => (rule.apiGroups ?? []).flatMap(inGroup).filter((each: Manifest) => names(rule, each))),
  );
}
