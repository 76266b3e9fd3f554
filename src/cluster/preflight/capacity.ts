import { isLongRunning, type Manifest, parseQuantity, podSpecOf, selects, type V1Container } from "../../manifest";
import { ApiError, type Cluster, core } from "../cluster";
import { type Check, type Found, warning } from "./check";

const GIB = 2 ** 30;
/** A cluster with room for this many more pods is not asked for its own, because the list would be long. */
const MOST_PODS_LISTED = 2000;

/** Zero for anything that is not a quantity, such as a placeholder. */
export function amountOf(quantity: string | number | undefined): number {
  return parseQuantity(quantity) || 0;
}

function sum(amounts: number[]): number {
  return amounts.reduce((total, amount) => total + amount, 0);
}

function copiesOf({ kind, spec }: Manifest, nodes: readonly Manifest[]): number {
  return Number(kind === "DaemonSet" ? nodes.length : (spec?.replicas ?? 1)) || 0;
}

function allocatableOn(nodes: readonly Manifest[], resource: string): number {
  return sum(nodes.map(({ status }) => amountOf(status?.allocatable?.[resource])));
}

/** A lack of capacity is only a warning, because clusters add nodes when pods are pending. */
export const capacity: Check<"cluster" | "objects"> = async ({ cluster, objects }) => {
  const nodes = (await cluster.list(core("Node"))).filter(({ spec }) => !spec?.unschedulable);
  return [...shortfalls(objects, nodes), ...(await podLimit(cluster, objects.filter(isLongRunning), nodes))];
};

function shortfalls(objects: readonly Manifest[], nodes: readonly Manifest[]): Found[] {
  return Object.entries({ cpu: [1, "cores"], memory: [GIB, "GiB of memory"] } as const).flatMap(
    ([resource, [scale, unit]]) => {
      const request = ({ resources }: V1Container): number =>
        amountOf(resources?.requests?.[resource] ?? resources?.limits?.[resource]);
      const requested = sum(
        objects.map((object) => sum((podSpecOf(object).containers ?? []).map(request)) * copiesOf(object, nodes)),
      );
      const allocatable = allocatableOn(nodes, resource);
      if (requested <= allocatable) return [];
      const problem = `The pods request ${(requested / scale).toFixed(1)} ${unit} before sidecars, and the nodes have ${(allocatable / scale).toFixed(1)}.`;
      return [warning(problem, "Unless the cluster autoscales, add nodes or switch components off.")];
    },
  );
}

/** A node takes only so many pods, however small they are. With some clouds' networks that is 30 or fewer. */
async function podLimit(
  cluster: Cluster,
  workloads: readonly Manifest[],
  nodes: readonly Manifest[],
): Promise<Found[]> {
  const [needed, room] = [sum(workloads.map((each) => copiesOf(each, nodes))), allocatableOn(nodes, "pods")];
  if (needed === 0 || room === 0) return [];
  const isOurs = ({ metadata }: Manifest): boolean =>
    workloads.some(
      (each) => each.metadata.namespace === metadata.namespace && selects(each.spec.selector, metadata.labels),
    );
  const others = room > needed + MOST_PODS_LISTED ? [] : (await placedPods(cluster)).filter((pod) => !isOurs(pod));
  if (needed + others.length <= room) return [];
  const beside = others.length > 0 ? ` beside the ${others.length} that run already` : "";
  return [
    warning(
      `This install needs room for ${needed} pods${beside}, and the nodes take ${room} in all.`,
      "Unless the cluster autoscales, add nodes, raise their `maxPods` or switch components off.",
    ),
  ];
}

/** An installer need not have the right to list every namespace's pods. Only its own are then counted. */
async function placedPods(cluster: Cluster): Promise<Manifest[]> {
  const fieldSelector = "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed";
  return cluster.listMetadata(core("Pod"), undefined, { fieldSelector }).catch((cause: unknown) => {
    if (cause instanceof ApiError && cause.reply.status === 403) return [];
    throw cause;
  });
}
