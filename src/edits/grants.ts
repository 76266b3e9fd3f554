import type { Manifest, RbacV1Subject, V1PolicyRule } from "../manifest";
import { RBAC } from "../plan/object-index";

/** A role and its binding, both of one name. Without a namespace they are a ClusterRole and a ClusterRoleBinding. */
export function grant(
  metadata: { name: string; namespace?: string },
  rules: V1PolicyRule[],
  subjects: RbacV1Subject[],
): Manifest[] {
  const [apiVersion, kind] = [`${RBAC}/v1`, metadata.namespace ? "Role" : "ClusterRole"];
  const roleRef = { apiGroup: RBAC, kind, name: metadata.name };
  return [
    { apiVersion, kind, metadata: { ...metadata }, rules },
    { apiVersion, kind: `${kind}Binding`, metadata: { ...metadata }, roleRef, subjects: structuredClone(subjects) },
  ];
}
