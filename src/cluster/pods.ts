import { groupBy, keyOf, type Manifest, podSpecOf, referencesOf, selectorQuery } from "../manifest";
import type { V1ContainerStatus } from "../manifest";
import { type Cluster, conditionOf, core, named } from "./cluster";

const REVISION = "deployment.kubernetes.io/revision";

export interface Generation {
  /** What creates the pods: the workload itself, or a Deployment's newest ReplicaSet. */
  creator?: Manifest;
  pods: Manifest[];
}

/** The pods of a live workload's present template. Older pods are left out, because this run may fix their fault. */
export async function currentPods(cluster: Cluster, workload: Manifest): Promise<Generation> {
  const { metadata, spec, status } = workload;
  if (!spec?.selector) return { pods: [] };
  const query = { labelSelector: selectorQuery(spec.selector) };
  const isOwnedBy = (owner: Manifest | undefined, { metadata: { ownerReferences = [] } }: Manifest): boolean =>
    ownerReferences.some(({ uid }) => uid === owner?.metadata.uid);
  const sets =
    workload.kind === "Deployment"
      ? await cluster.list({ apiVersion: "apps/v1", kind: "ReplicaSet" }, metadata.namespace, query)
      : undefined;
  const creator = sets
    ? sets.find(
        (set) => isOwnedBy(workload, set) && set.metadata.annotations?.[REVISION] === metadata.annotations?.[REVISION],
      )
    : workload;
  const isCurrent = ({ metadata: { labels } }: Manifest): boolean => {
    if (workload.kind === "StatefulSet") return labels?.["controller-revision-hash"] === status?.updateRevision;
    return labels?.["pod-template-generation"] === metadata.annotations?.["deprecated.daemonset.template.generation"];
  };
  const pods = await cluster.list(core("Pod"), metadata.namespace, query);
  return {
    creator,
    pods: pods.filter((pod) => isOwnedBy(creator, pod) && isCurrent(pod) && !pod.metadata.deletionTimestamp),
  };
}

export function statusesOf(pod: Manifest): V1ContainerStatus[] {
  return [...(pod.status?.initContainerStatuses ?? []), ...(pod.status?.containerStatuses ?? [])];
}

/** An admission verdict that retrying will not change. */
export const DENIAL =
  /violates PodSecurity|denied the request|denied request|unable to validate against any security context/;

const FINAL_REASONS = ["InvalidImageName", "ErrImageNeverPull"];
/** How registries say that an image does not exist. A refused login is not final, as a pull secret may yet arrive. */
const NO_SUCH_IMAGE = /manifest unknown|name unknown|code = NotFound|: not found/i;

/** Why these pods will never run, if that is already certain. */
export async function finalCause(cluster: Cluster, { creator, pods }: Generation): Promise<string | undefined> {
  for (const pod of pods) {
    for (const { name, state } of statusesOf(pod)) {
      const { reason = "", message = "" } = state?.waiting ?? {};
      if (FINAL_REASONS.includes(reason) || (/ImagePull/.test(reason) && NO_SUCH_IMAGE.test(message))) {
        return `the container ${name} has a bad image (${reason})`;
      }
    }
  }
  if (!creator || pods.length > 0) return undefined;
  const failure = conditionOf(creator, "ReplicaFailure")?.message ?? "";
  if (creator.kind === "ReplicaSet" && !DENIAL.test(failure)) return undefined;
  // The controller's record of a denial may predate a change that has lifted it, so a dry run of the pod asks again.
  const { metadata, spec } = creator.spec.template;
  const pod = {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { ...metadata, name: `${creator.metadata.name}-probe`, namespace: creator.metadata.namespace },
    spec,
  };
  const { body } = await cluster.dryRun(pod);
  return DENIAL.test(body?.message) ? `its pods are refused: ${body.message}` : undefined;
}

/**
 * The kubelet's message about an image that it is pulling, or waiting its turn to pull, for one of these pods. The
 * container runtime fails a pull that has stalled, so one that has neither ended nor failed is making progress.
 */
export async function pullUnderWay(cluster: Cluster, pods: readonly Manifest[]): Promise<string | undefined> {
  for (const { metadata, spec } of pods.filter(({ status }) => status?.phase === "Pending")) {
    if (!spec.nodeName) continue;
    const events = await eventsOf(cluster, metadata);
    const about = (event: Manifest, ...reasons: string[]): Manifest[] =>
      events.filter(
        ({ reason, involvedObject }) =>
          reasons.includes(reason) && involvedObject.fieldPath === event.involvedObject.fieldPath,
      );
    const pulling = events.find((event) => event.reason === "Pulling" && about(event, "Pulled", "Failed").length === 0);
    if (pulling) return pulling.message;
  }
  return undefined;
}

/** Reads the Secrets that these pods or workloads name, so that the cluster's redactor knows all that their programs do. */
export async function learnCredentialsOf(cluster: Cluster, objects: readonly Manifest[]): Promise<void> {
  cluster.redactor.learn(objects.map(podSpecOf));
  const secrets = objects.flatMap((object) =>
    referencesOf(podSpecOf(object))
      .filter(({ kind }) => kind === "Secret")
      .map(({ name }) => named(core("Secret"), name, object.metadata.namespace)),
  );
  await Promise.all([...groupBy(secrets, keyOf).values()].map(([secret]) => cluster.get(secret)));
}

/** Events only explain a wait, so an installer that may not list them goes without. */
export function eventsOf(cluster: Cluster, { namespace, uid }: Manifest["metadata"]): Promise<Manifest[]> {
  return cluster.list(core("Event"), namespace, { fieldSelector: `involvedObject.uid=${uid}` }).catch(() => []);
}
