import { groupOf } from "../manifest/identity";
import type { Loose, Manifest } from "../manifest/manifest";
import { type Cluster, CRD, type Kind, kindOf, named } from "./cluster";
import { ownerOf } from "./inventory";

/** Dex keeps its tokens and signing keys as custom resources. */
const BOOKKEEPING_GROUPS = ["dex.coreos.com"];

/** Made by a person or their tools: neither by this library, nor by a controller on behalf of another object. */
export function isUsers(object: Manifest): boolean {
  return !ownerOf(object) && !object.metadata.ownerReferences?.length && !BOOKKEEPING_GROUPS.includes(groupOf(object));
}

export async function instancesOf(cluster: Cluster, definition: Manifest): Promise<Manifest[]> {
  const full = definition.spec ? definition : await cluster.get(named(CRD, definition.metadata.name));
  return full ? cluster.listMetadata(kindOf(full)) : [];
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

export async function namespacedKinds(cluster: Cluster): Promise<Kind[]> {
  const definitions = (await cluster.list(CRD)).filter(({ spec }) => spec.scope === "Namespaced");
  return [
    ...Object.entries(BUILT_IN_CONTENTS).flatMap(([apiVersion, kinds]) => kinds.map((kind) => ({ apiVersion, kind }))),
    ...definitions.map(kindOf).filter((kind) => !BOOKKEEPING_GROUPS.includes(groupOf(kind))),
  ];
}

/** What Kubernetes, OpenShift and the platform's controllers leave in a namespace, with no owner to show for it. */
const LEFT_BY_CONTROLLERS: Record<string, RegExp> = {
  ConfigMap:
    /^(kube-root-ca\.crt|openshift-service-ca\.crt|istio-ca-(root-cert|crl)|istio-.*(leader|election|status|default))$/,
  Secret: /^(istio-ca-secret|.*-webhook-(ca|certs?)|(builder|default|deployer)-dockercfg-\w+)$/,
  Service: /^autoscaler-bucket-\d+-of-\d+$/,
  ServiceAccount: /^(builder|default|deployer)$/,
  RoleBinding: /^system:(deployers|image-builders|image-pullers)$/,
};

function isControllersOwn({ kind, metadata }: Manifest): boolean {
  const marks = /^(cert-manager\.io\/certificate-name|control-plane\.alpha\.kubernetes\.io\/leader)$/;
  return (
    (Object.hasOwn(LEFT_BY_CONTROLLERS, kind) && LEFT_BY_CONTROLLERS[kind].test(metadata.name)) ||
    (/^(ConfigMap|Secret)$/.test(kind) && Object.keys(metadata.annotations ?? {}).some((key) => marks.test(key)))
  );
}

/**
 * What would go with a namespace, whoever wrote it. An object that belongs to another one there is left out, since that
 * one stands for it, but every claim counts, since it holds data.
 */
export async function contentsOf(cluster: Cluster, namespace: string, kinds: readonly Kind[]): Promise<Manifest[]> {
  const all = (await Promise.all(kinds.map((kind) => cluster.listMetadata(kind, namespace)))).flat();
  const uids = new Set(all.map(({ metadata }) => metadata.uid));
  const isDependent = ({ metadata }: Manifest): boolean =>
    (metadata.ownerReferences ?? []).some(
      ({ uid, kind }: Loose) => uids.has(uid) || kind === "Namespace" || kind === "Profile",
    );
  return all.filter(
    (object) =>
      object.kind === "PersistentVolumeClaim" || ownerOf(object) || !(isDependent(object) || isControllersOwn(object)),
  );
}

export interface Usage {
  used: Kind;
  user: Kind;
  uses(user: Loose, used: Manifest["metadata"]): boolean;
}

const kind = (apiVersion: string, name: string, plural?: string): Kind => ({ apiVersion, kind: name, plural });
const [TRAINER, KUEUE] = ["trainer.kubeflow.org/v1alpha1", "kueue.x-k8s.io/v1beta2"];
/** Written by a person or by any stack, and not by a controller on behalf of another object. */
const isDeclared = ({ metadata }: Manifest): boolean => !metadata.ownerReferences?.length;
const isBeside = (user: Loose, used: Manifest["metadata"]): boolean =>
  !used.namespace || used.namespace === user.metadata.namespace;

/** Objects of ours that users' objects name, and stop working without. */
export const USAGES: Usage[] = [
  ...["ClusterTrainingRuntime", "TrainingRuntime"].map((name): Usage => ({
    used: kind(TRAINER, name),
    user: kind(TRAINER, "TrainJob"),
    uses: (job, runtime) =>
      (job.spec?.runtimeRef?.kind ?? "ClusterTrainingRuntime") === name &&
      job.spec?.runtimeRef?.name === runtime.name &&
      isBeside(job, runtime),
  })),
  {
    used: kind(KUEUE, "ClusterQueue"),
    user: kind(KUEUE, "LocalQueue"),
    uses: (queue, { name }) => isDeclared(queue) && queue.spec?.clusterQueue === name,
  },
  {
    used: kind(KUEUE, "LocalQueue"),
    user: kind(KUEUE, "Workload"),
    uses: (workload, queue) =>
      workload.spec?.queueName === queue.name &&
      isBeside(workload, queue) &&
      !workload.status?.conditions?.some(({ type }: Loose) => type === "Finished"),
  },
  {
    used: kind("cert-manager.io/v1", "ClusterIssuer"),
    user: kind("cert-manager.io/v1", "Certificate"),
    uses: (certificate, { name }) =>
      isDeclared(certificate) &&
      certificate.spec?.issuerRef?.kind === "ClusterIssuer" &&
      certificate.spec.issuerRef.name === name,
  },
  {
    used: kind("networking.istio.io/v1beta1", "Gateway"),
    user: kind("networking.istio.io/v1beta1", "VirtualService"),
    uses: (route, gateway) =>
      isDeclared(route) &&
      route.spec?.gateways?.some(
        (name: string) =>
          name === `${gateway.namespace}/${gateway.name}` || (name === gateway.name && isBeside(route, gateway)),
      ),
  },
  {
    used: kind("serving.kserve.io/v1alpha1", "ClusterServingRuntime"),
    user: kind("serving.kserve.io/v1beta1", "InferenceService"),
    uses: (service, { name }) =>
      [service.spec?.predictor?.model?.runtime, service.status?.clusterServingRuntimeName].includes(name),
  },
];

export const PROFILE = kind("kubeflow.org/v1", "Profile");
