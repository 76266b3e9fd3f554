import { groupOf } from "./identity";
import type { Manifest } from "./manifest";

const CLUSTER_SCOPED = new Set([
  "APIService",
  "CSIDriver",
  "CSINode",
  "CertificateSigningRequest",
  "ClusterRole",
  "ClusterRoleBinding",
  "ClusterTrustBundle",
  "CustomResourceDefinition",
  "DeviceClass",
  "FlowSchema",
  "IPAddress",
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
  "ResourceSlice",
  "ServiceCIDR",
  "StorageClass",
  "ValidatingAdmissionPolicy",
  "ValidatingAdmissionPolicyBinding",
  "ValidatingWebhookConfiguration",
  "VolumeAttachment",
  "VolumeAttributesClass",
]);

/** The platform's own kinds that have no namespace, for an overlay that is planned without their CRDs. */
export const CLUSTER_SCOPED_CUSTOM: Readonly<Record<string, readonly string[]>> = {
  "argoproj.io": ["ClusterWorkflowTemplate"],
  "cert-manager.io": ["ClusterIssuer"],
  "kubeflow.org": ["Profile"],
  "kueue.x-k8s.io": [
    ...["AdmissionCheck", "ClusterQueue", "Cohort", "MultiKueueCluster", "MultiKueueConfig"],
    ...["ProvisioningRequestConfig", "ResourceFlavor", "Topology", "WorkloadPriorityClass"],
  ],
  "metacontroller.k8s.io": ["CompositeController", "DecoratorController"],
  "networking.internal.knative.dev": ["ClusterDomainClaim"],
  "serving.kserve.io": [
    "ClusterServingRuntime",
    "ClusterStorageContainer",
    "LocalModelCache",
    "LocalModelNode",
    "LocalModelNodeGroup",
  ],
  "trainer.kubeflow.org": ["ClusterTrainingRuntime"],
};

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
    if (definition) return definition.spec.scope === "Namespaced";
    return CLUSTER_SCOPED_CUSTOM[groupOf(object)]?.includes(object.kind) ? false : undefined;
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
