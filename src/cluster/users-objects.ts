import type { Catalog } from "../blueprint/catalog";
import { groupBy, type Kind, type Manifest, type V1OwnerReference } from "../manifest";
import { type Cluster, CRD, kindOf, named } from "./cluster";
import { listAround, ownerOf } from "./inventory";

/** Whether a person or a stack wrote the object, and not a controller on behalf of another object. */
export function isDeclared({ metadata }: Manifest): boolean {
  return !metadata.ownerReferences?.length;
}

function isBookkeeping(object: Manifest, { specs }: Catalog): boolean {
  return (
    (Object.hasOwn(LEFT_BY_KUBERNETES, object.kind) && LEFT_BY_KUBERNETES[object.kind].test(object.metadata.name)) ||
    (object.kind === "ConfigMap" && LEADER in (object.metadata.annotations ?? {})) ||
    specs.some((spec) => spec.preflight?.isBookkeeping?.(object))
  );
}

/** The instances of a CRD that people or stacks wrote. What a controller made for itself or for another object is left out. */
export async function declaredInstancesOf(cluster: Cluster, crd: Manifest, catalog: Catalog): Promise<Manifest[]> {
  const full = crd.spec ? crd : await cluster.get(named(CRD, crd.metadata.name));
  const all = full ? await cluster.listMetadata(kindOf(full)) : [];
  return all.filter((object) => ownerOf(object) || (isDeclared(object) && !isBookkeeping(object, catalog)));
}

/** Every built-in kind that lives in a namespace, except those that only record what is happening, such as events. */
const BUILT_IN_CONTENTS: Record<string, string[]> = {
  v1: [
    ...["ConfigMap", "LimitRange", "PersistentVolumeClaim", "Pod", "PodTemplate", "ReplicationController"],
    ...["ResourceQuota", "Secret", "Service", "ServiceAccount"],
  ],
  "apps/v1": ["DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"],
  "autoscaling/v2": ["HorizontalPodAutoscaler"],
  "batch/v1": ["CronJob", "Job"],
  "networking.k8s.io/v1": ["Ingress", "NetworkPolicy"],
  "policy/v1": ["PodDisruptionBudget"],
  "rbac.authorization.k8s.io/v1": ["Role", "RoleBinding"],
  "resource.k8s.io/v1": ["ResourceClaim", "ResourceClaimTemplate"],
};

async function namespacedKinds(cluster: Cluster): Promise<Kind[]> {
  const crds = (await cluster.list(CRD)).filter(({ spec }) => spec.scope === "Namespaced");
  return [
    ...Object.entries(BUILT_IN_CONTENTS).flatMap(([apiVersion, kinds]) => kinds.map((kind) => ({ apiVersion, kind }))),
    ...crds.map(kindOf),
  ];
}

const LEADER = "control-plane.alpha.kubernetes.io/leader";

/** What Kubernetes, OpenShift and webhook servers leave in a namespace, with no owner reference to show for it. */
const LEFT_BY_KUBERNETES: Record<string, RegExp> = {
  ConfigMap: /^(kube-root-ca|openshift-service-ca)\.crt$/,
  Secret: /^(.*-webhook-(ca|certs?)|(builder|default|deployer)-dockercfg-\w+)$/,
  ServiceAccount: /^(builder|default|deployer)$/,
  RoleBinding: /^system:(deployers|image-builders|image-pullers)$/,
};

/**
 * By namespace: what would go with it, whoever wrote that. An object that belongs to another one is left out, since that
 * one stands for it, but every claim counts, since it holds data.
 */
export async function contentsOf(
  cluster: Cluster,
  namespaces: readonly string[],
  catalog: Catalog,
): Promise<Map<string, Manifest[]>> {
  const kinds = namespaces.length > 0 ? await namespacedKinds(cluster) : [];
  const lists = kinds.map((kind) => listAround(namespaces, (namespace) => cluster.listMetadata(kind, namespace)));
  const all = (await Promise.all(lists)).flat();
  const uids = new Set(all.map(({ metadata }) => metadata.uid));
  const isDependent = ({ metadata }: Manifest): boolean =>
    (metadata.ownerReferences ?? []).some(
      (owner: V1OwnerReference) => uids.has(owner.uid) || owner.kind === "Namespace" || catalog.makesNamespace(owner),
    );
  const counted = all.filter(
    (object) =>
      object.kind === "PersistentVolumeClaim" ||
      ownerOf(object) ||
      !(isDependent(object) || isBookkeeping(object, catalog)),
  );
  return groupBy(counted, ({ metadata }) => metadata.namespace ?? "");
}
