import { type Blueprint, ownSteps } from "../blueprint/blueprint";
import {
  containersOf,
  groupBy,
  idOf,
  isLongRunning,
  type Manifest,
  parseQuantity,
  podSpecOf,
  type V1Container,
} from "../manifest";
import type { ObjectIndex } from "../plan/object-index";
import { isInjected } from "../plan/injection";
import { sidecarResourcesOf } from "../validate/sidecar";

/** `cpu` is in cores, and `memory` and `storage` are in bytes. */
export interface Amounts {
  pods: number;
  cpu: number;
  memory: number;
  storage: number;
}

export interface Footprint {
  /** The platform at rest. A DaemonSet's pods are in `perNode`. */
  components: (Amounts & { name: string })[];
  total: Amounts;
  perNode: Amounts;
  /** As `<workload>/<container>`: those that request neither CPU nor memory. */
  withoutRequests: string[];
}

/** A container that has only a limit requests that limit. */
function requestOf({ resources }: V1Container, name: string): number {
  return parseQuantity(resources?.requests?.[name] ?? resources?.limits?.[name] ?? 0);
}

function sum(amounts: readonly number[]): number {
  return amounts.reduce((total, amount) => total + amount, 0);
}

/** As the scheduler counts: what runs for the pod's whole life, or an init container with the sidecars before it, if that is more. */
function podRequestOf(workload: Manifest, name: string, index: ObjectIndex): number {
  const { initContainers = [], containers } = podSpecOf(workload);
  const getsProxy = isInjected(workload, index) && !containers.some((each) => each.name === "istio-proxy");
  let sidecars = getsProxy
    ? requestOf({ name: "istio-proxy", resources: sidecarResourcesOf(workload, index) }, name)
    : 0;
  let most = 0;
  for (const container of initContainers) {
    if (container.restartPolicy === "Always") sidecars += requestOf(container, name);
    else most = Math.max(most, sidecars + requestOf(container, name));
  }
  return Math.max(most, sidecars + sum(containers.map((each) => requestOf(each, name))));
}

function replicasOf({ kind, metadata, spec }: Manifest, index: ObjectIndex): number {
  const autoscaler = index
    .inNamespace(metadata.namespace ?? "default", "HorizontalPodAutoscaler")
    .find(({ spec: { scaleTargetRef } }) => scaleTargetRef.kind === kind && scaleTargetRef.name === metadata.name);
  return Number(autoscaler?.spec.minReplicas ?? spec.replicas ?? 1);
}

function amountsOf(object: Manifest, index: ObjectIndex): Amounts {
  const sizeOf = (claim: Manifest): number => parseQuantity(claim.spec.resources?.requests?.storage ?? 0);
  if (!isLongRunning(object)) return { pods: 0, cpu: 0, memory: 0, storage: sizeOf(object) };
  const pods = replicasOf(object, index);
  const [cpu, memory] = ["cpu", "memory"].map((name) => pods * podRequestOf(object, name, index));
  return { pods, cpu, memory, storage: pods * sum((object.spec.volumeClaimTemplates ?? []).map(sizeOf)) };
}

export function footprintOf(blueprint: Blueprint): Footprint {
  const counted = ownSteps(blueprint).filter(
    ({ object }) => isLongRunning(object) || object.kind === "PersistentVolumeClaim",
  );
  const totalOf = (steps: typeof counted): Amounts => {
    const all = steps.map(({ object }) => amountsOf(object, blueprint.plan.index));
    const of = (name: keyof Amounts): number => sum(all.map((each) => each[name]));
    return { pods: of("pods"), cpu: Math.round(of("cpu") * 1000) / 1000, memory: of("memory"), storage: of("storage") };
  };
  const fixed = counted.filter(({ object }) => object.kind !== "DaemonSet");
  return {
    components: [...groupBy(fixed, ({ component }) => component)].map(([name, steps]) => ({ name, ...totalOf(steps) })),
    total: totalOf(fixed),
    perNode: totalOf(counted.filter(({ object }) => object.kind === "DaemonSet")),
    withoutRequests: counted.flatMap(({ object }) =>
      containersOf(podSpecOf(object))
        .filter((container) => requestOf(container, "cpu") === 0 && requestOf(container, "memory") === 0)
        .map(({ name }) => `${idOf(object)}/${name}`),
    ),
  };
}
