import { groupOf } from "../manifest/identity";
import type { Loose, Manifest } from "../manifest/manifest";
import { type Cluster, core, CRD, type Kind, kindOf, named } from "./cluster";
import { ownerOf } from "./inventory";

/** Dex keeps its tokens and signing keys as custom resources. */
const BOOKKEEPING_GROUPS = ["dex.coreos.com"];

/** Made by a person or their tools: neither by this library, nor by a controller on behalf of another object. */
export function isUsers(object: Manifest): boolean {
  return !ownerOf(object) && !object.metadata.ownerReferences?.length && !BOOKKEEPING_GROUPS.includes(groupOf(object));
}

export async function instancesOf(cluster: Cluster, definition: Manifest, namespace?: string): Promise<Manifest[]> {
  const full = definition.spec ? definition : await cluster.get(named(CRD, definition.metadata.name));
  if (!full || (namespace && full.spec.scope !== "Namespaced")) return [];
  return cluster.listMetadata(kindOf(full), namespace);
}

const CONTENTS: Kind[] = [
  core("Pod"),
  ...["Deployment", "StatefulSet", "DaemonSet"].map((kind) => ({ apiVersion: "apps/v1", kind })),
  ...["Job", "CronJob"].map((kind) => ({ apiVersion: "batch/v1", kind })),
];

/** Controllers leave these in the namespaces where they run: trust bundles, leases and certificates. */
function isControllersOwn({ metadata }: Manifest): boolean {
  const names =
    /^(kube-root-ca\.crt|istio-ca-(root-cert|crl|secret)|istio-.*(leader|election|status|default)|.*-webhook-(ca|certs?))$/;
  return (
    names.test(metadata.name) ||
    Object.keys(metadata.annotations ?? {}).some((key) =>
      /^(cert-manager\.io|control-plane\.alpha\.kubernetes\.io)\//.test(key),
    )
  );
}

/** What would go with a namespace. Every claim counts, whoever made it, since it holds data. */
export async function contentsOf(
  cluster: Cluster,
  namespace: string,
  definitions: readonly Manifest[],
): Promise<Manifest[]> {
  const list = async (kinds: Kind[]): Promise<Manifest[]> =>
    (await Promise.all(kinds.map((kind) => cluster.listMetadata(kind, namespace)))).flat();
  const custom = await Promise.all(definitions.map((definition) => instancesOf(cluster, definition, namespace)));
  const configuration = (await list([core("ConfigMap"), core("Secret")])).filter((object) => !isControllersOwn(object));
  return [
    ...(await list([core("PersistentVolumeClaim")])),
    ...[...(await list(CONTENTS)), ...configuration, ...custom.flat()].filter(isUsers),
  ];
}

export interface Usage {
  used: Kind;
  user: Kind;
  uses(user: Loose, used: Manifest["metadata"]): boolean;
}

const kind = (apiVersion: string, name: string, plural?: string): Kind => ({ apiVersion, kind: name, plural });
const [TRAINER, KUEUE] = ["trainer.kubeflow.org/v1alpha1", "kueue.x-k8s.io/v1beta2"];
const isBeside = (user: Loose, used: Manifest["metadata"]): boolean =>
  !used.namespace || used.namespace === user.metadata.namespace;

/** Objects of ours that users' objects name, and stop working without. */
export const USAGES: Usage[] = [
  ...["ClusterTrainingRuntime", "TrainingRuntime"].map((name): Usage => ({
    used: kind(TRAINER, name),
    user: kind(TRAINER, "TrainJob"),
    uses: (job, runtime) =>
      job.spec.runtimeRef.kind === name && job.spec.runtimeRef.name === runtime.name && isBeside(job, runtime),
  })),
  {
    used: kind(KUEUE, "ClusterQueue"),
    user: kind(KUEUE, "LocalQueue"),
    uses: (queue, { name }) => isUsers(queue) && queue.spec.clusterQueue === name,
  },
  {
    used: kind(KUEUE, "LocalQueue"),
    user: kind(KUEUE, "Workload"),
    uses: (workload, queue) =>
      workload.spec.queueName === queue.name &&
      isBeside(workload, queue) &&
      !workload.status?.conditions?.some(({ type }: Loose) => type === "Finished"),
  },
  {
    used: kind("cert-manager.io/v1", "ClusterIssuer"),
    user: kind("cert-manager.io/v1", "Certificate"),
    uses: (certificate, { name }) =>
      isUsers(certificate) &&
      certificate.spec.issuerRef.kind === "ClusterIssuer" &&
      certificate.spec.issuerRef.name === name,
  },
  {
    used: kind("networking.istio.io/v1beta1", "Gateway"),
    user: kind("networking.istio.io/v1beta1", "VirtualService"),
    uses: (route, gateway) =>
      isUsers(route) &&
      route.spec?.gateways?.some(
        (name: string) =>
          name === `${gateway.namespace}/${gateway.name}` || (name === gateway.name && isBeside(route, gateway)),
      ),
  },
  {
    used: kind("serving.kserve.io/v1alpha1", "ClusterServingRuntime"),
    user: kind("serving.kserve.io/v1beta1", "InferenceService"),
    uses: (service, { name }) =>
      [service.spec.predictor?.model?.runtime, service.status?.clusterServingRuntimeName].includes(name),
  },
];

export const PROFILE = kind("kubeflow.org/v1", "Profile");
