import { groupOf } from "./identity";
import type { Manifest } from "./manifest";

const CLUSTER_SCOPED = new Set([
  ...["APIService", "CustomResourceDefinition", "Namespace", "Node", "PriorityClass", "RuntimeClass"],
  ...["ClusterRole", "ClusterRoleBinding", "CertificateSigningRequest", "ClusterTrustBundle"],
  ...["CSIDriver", "CSINode", "PersistentVolume", "StorageClass", "VolumeAttachment", "VolumeAttributesClass"],
  ...["IPAddress", "IngressClass", "ServiceCIDR", "DeviceClass", "ResourceSlice"],
  ...["FlowSchema", "PriorityLevelConfiguration"],
  ...["MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration"],
  ...["ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration"],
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

/** What is known of kinds from a set of CRDs. */
export class Kinds {
  private readonly crds = new Map<string, Manifest>();

  /** `clusterScoped` names custom kinds that have no namespace, as `group/Kind`, for when their CRDs are not at hand. */
  constructor(
    objects: Iterable<Manifest>,
    private readonly clusterScoped: readonly string[] = [],
  ) {
    for (const object of objects) {
      if (object.kind === "CustomResourceDefinition") {
        this.crds.set(`${object.spec.group}/${object.spec.names.kind}`, object);
      }
    }
  }

  crdOf(object: Pick<Manifest, "apiVersion" | "kind">): Manifest | undefined {
    return this.crds.get(`${groupOf(object)}/${object.kind}`);
  }

  /** Undefined for a custom resource whose CRD is not at hand. */
  isNamespaced(object: Manifest): boolean | undefined {
    if (isBuiltIn(object)) return !CLUSTER_SCOPED.has(object.kind);
    const crd = this.crdOf(object);
    if (crd) return crd.spec.scope === "Namespaced";
    return this.clusterScoped.includes(`${groupOf(object)}/${object.kind}`) ? false : undefined;
  }

  pluralOf(object: Pick<Manifest, "apiVersion" | "kind">): string {
    return this.crdOf(object)?.spec.names.plural ?? conventionalPlural(object.kind);
  }
}

export function conventionalPlural(kind: string): string {
  const lower = kind.toLowerCase();
  if (lower === "endpoints") return lower;
  if (/(s|x|ch|sh)$/.test(lower)) return `${lower}es`;
  return /[^aeiou]y$/.test(lower) ? `${lower.slice(0, -1)}ies` : `${lower}s`;
}
