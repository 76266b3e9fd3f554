import { idOf, type Manifest, podSpecOf, podTemplateOf, selects, type V1PolicyRule } from "../manifest";
import { accountOf, bindingsOf, rolesGrantedBy } from "../plan/access";
import type { Owned } from "../plan/model";
import type { ObjectIndex } from "../plan/object-index";
import { autoscaledAmong } from "../transform/normalise";
import { addRequests } from "../transform/requests";
import { grant } from "./grants";
import type { WorkloadOf } from "./workload";

const REPLICAS = 2;
/** A pod that is being deleted is still sent requests until every node has heard of it, so it goes on serving this long. */
const DRAIN_SECONDS = 5;

/** Applies `highAvailability` to upstream's workloads, and returns the objects to add. */
export function makeAvailable(
  entries: readonly Owned[],
  index: ObjectIndex,
  workloadOf: WorkloadOf,
): { added: Owned[]; warnings: string[] } {
  const objects = entries.map(({ object }) => object);
  const autoscalers = new Map(autoscaledAmong(objects));
  const [added, warnings]: [Owned[], string[]] = [[], []];
  addRequests(objects);
  for (const entry of entries.filter(({ object }) => /^(Deployment|StatefulSet)$/.test(object.kind))) {
    const { object, component, formerNamespace } = entry;
    const { replicas } = workloadOf(entry) ?? {};
    if (!replicas)
      warnings.push(
        `highAvailability leaves ${idOf(object)} as it is, because the library does not know whether it can run twice.`,
      );
    if (!replicas || (typeof replicas === "object" && "single" in replicas)) continue;
    if (typeof replicas === "object") addFlag(object, replicas.flag);
    if (replicas === "stateless") addProbe(object);
    replicate(object, autoscalers.get(object));
    const more = [...budgetFor(object, index), ...(replicas === "stateless" ? [] : leaseRightsFor(object, index))];
    added.push(...more.map((each) => ({ object: each, component, formerNamespace })));
  }
  return { added, warnings };
}

function addFlag(workload: Manifest, flag: string): void {
  const { containers } = podSpecOf(workload);
  const container = containers.find(({ name }) => name === "manager") ?? containers[0];
  const { command = [], args = [] } = container;
  if (![...command, ...args].includes(flag)) container.args = [...args, flag];
}

/** Without a probe, a new replica is sent its share of requests before it listens. */
function addProbe(workload: Manifest): void {
  for (const container of podSpecOf(workload).containers) {
    const port = container.ports?.[0]?.containerPort;
    if (port) container.readinessProbe ??= { tcpSocket: { port }, periodSeconds: 5 };
  }
}

function replicate(workload: Manifest, autoscaler: Manifest | undefined): void {
  const { spec } = workload;
  if (!autoscaler) spec.replicas = Math.max(spec.replicas ?? 1, REPLICAS);
  else
    for (const bound of ["minReplicas", "maxReplicas"])
      autoscaler.spec[bound] = Math.max(autoscaler.spec[bound] ?? 1, REPLICAS);
  const pod = podSpecOf(workload);
  // The spread is only preferred, so that a cluster with one node or one zone still runs both.
  const across = (topologyKey: string): { topologyKey: string; labelSelector: object } => ({
    topologyKey,
    labelSelector: structuredClone(spec.selector),
  });
  pod.topologySpreadConstraints ??= [
    { ...across("topology.kubernetes.io/zone"), maxSkew: 1, whenUnsatisfiable: "ScheduleAnyway" },
  ];
  // A second constraint would not do for nodes, because the scheduler ignores all of them on a node that has no zone.
  const apart = { weight: 100, podAffinityTerm: across("kubernetes.io/hostname") };
  pod.affinity = { podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [apart] }, ...pod.affinity };
  for (const container of pod.containers)
    container.lifecycle = { preStop: { sleep: { seconds: DRAIN_SECONDS } }, ...container.lifecycle };
}

/** A pod under two budgets can never be evicted, so a budget that is already there is used. */
function budgetFor(workload: Manifest, index: ObjectIndex): Manifest[] {
  const { name, namespace } = workload.metadata;
  const limits = { maxUnavailable: 1, unhealthyPodEvictionPolicy: "AlwaysAllow" };
  const present = index
    .inNamespace(namespace, "PodDisruptionBudget")
    .find(({ spec }) => spec?.selector && selects(spec.selector, podTemplateOf(workload)?.metadata?.labels));
  if (present && !index.ownerOf(present).isUsers) present.spec = { selector: present.spec.selector, ...limits };
  const spec = { selector: structuredClone(workload.spec.selector), ...limits };
  return present ? [] : [{ apiVersion: "policy/v1", kind: "PodDisruptionBudget", metadata: { name, namespace }, spec }];
}

export function mayHoldLease(workload: Manifest, index: ObjectIndex): boolean {
  const roles = bindingsOf(workload, index).flatMap((binding) => rolesGrantedBy(binding, index));
  return roles
    .flatMap((role): V1PolicyRule[] => role.rules ?? [])
    .some(({ resources, verbs }) => resources?.includes("leases") && (verbs.includes("update") || verbs.includes("*")));
}

/** A controller that may not write its Lease never becomes the leader, and stays Ready while it does nothing. */
function leaseRightsFor(workload: Manifest, index: ObjectIndex): Manifest[] {
  if (mayHoldLease(workload, index)) return [];
  const { name, namespace } = workload.metadata;
  const rules = [
    { apiGroups: ["coordination.k8s.io"], resources: ["leases"], verbs: ["get", "create", "update"] },
    { apiGroups: [""], resources: ["events"], verbs: ["create", "patch"] },
  ];
  return grant({ name: `${name}-lease`, namespace }, rules, [
    { kind: "ServiceAccount", name: accountOf(workload), namespace },
  ]);
}
