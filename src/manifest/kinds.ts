import { groupOf } from "./identity";
import type { Manifest } from "./manifest";

const CLUSTER_SCOPED = new Set([
  "APIService",
  "CSIDriver",
  "ClusterRole",
  "ClusterRoleBinding",
  "CustomResourceDefinition",
  "DeviceClass",
  "FlowSchema",
  "IngressClass",
  "MutatingAdmissionPolicy",
  "MutatingAdmissionPolicyBinding",
  "MutatingWebhookConfiguration",
  "Namespace",
  "Node",
  "PersistentVolume",
  "PriorityClass",
  "PriorityLevelConfiguration",
  "RuntimeClass",
  "StorageClass",
  "ValidatingAdmissionPolicy",
  "ValidatingAdmissionPolicyBinding",
  "ValidatingWebhookConfiguration",
]);

const BUILT_IN_GROUP =
  /^(|apps|autoscaling|batch|policy|(admissionregistration|apiextensions|apiregistration|certificates|coordination|discovery|flowcontrol\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage)\.k8s\.io)$/;

export function isBuiltIn(object: Pick<Manifest, "apiVersion">): boolean {
  return BUILT_IN_GROUP.test(groupOf(object));
}

/** Namespaces that every cluster has. They are never created, changed or deleted. */
export function isSystemNamespace(name: string): boolean {
  return ["default", "kube-system", "kube-public", "kube-node-lease"].includes(name);
}

/** What is known of kinds from a set of definitions. */
export class Kinds {
  private readonly definitions = new Map<string, Manifest>();

  constructor(objects: Iterable<Manifest>) {
    for (const object of objects) {
      if (object.kind === "CustomResourceDefinition") {
        this.definitions.set(`${object.spec.group}/${object.spec.names.kind}`, object);
      }
    }
  }

  definitionOf(object: Pick<Manifest, "apiVersion" | "kind">): Manifest | undefined {
    return this.definitions.get(`${groupOf(object)}/${object.kind}`);
  }

  /** Undefined for a custom resource whose definition is not at hand. */
  isNamespaced(object: Manifest): boolean | undefined {
    if (isBuiltIn(object)) return !CLUSTER_SCOPED.has(object.kind);
    const definition = this.definitionOf(object);
    return definition && definition.spec.scope === "Namespaced";
  }

  pluralOf(object: Pick<Manifest, "apiVersion" | "kind">): string {
    return this.definitionOf(object)?.spec.names.plural ?? conventionalPlural(object.kind);
  }
}

export function conventionalPlural(kind: string): string {
  const lower = kind.toLowerCase();
  if (lower === "endpoints") return lower;
  if (/(s|x|ch|sh)$/.test(lower)) return `${lower}es`;
  return /[^aeiou]y$/.test(lower) ? `${lower.slice(0, -1)}ies` : `${lower}s`;
}
