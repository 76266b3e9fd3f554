import { parseQuantity, podSpecOf, type V1Container } from "../../manifest";
import { core } from "../cluster";
import { type Check, warning } from "./check";

const GIB = 2 ** 30;

/** Zero for anything that is not a quantity, such as a placeholder. */
export function amountOf(quantity: string | number | undefined): number {
  return parseQuantity(quantity) || 0;
}

/** A lack of capacity is only a warning, because clusters add nodes when pods are pending. */
export const capacity: Check<"cluster" | "objects"> = async ({ cluster, objects }) => {
  const nodes = (await cluster.list(core("Node"))).filter(({ spec }) => !spec?.unschedulable);
  const sum = (amounts: number[]): number => amounts.reduce((total, amount) => total + amount, 0);
  return Object.entries({ cpu: [1, "cores"], memory: [GIB, "GiB of memory"] } as const).flatMap(
    ([resource, [scale, unit]]) => {
      const request = ({ resources }: V1Container): number =>
        amountOf(resources?.requests?.[resource] ?? resources?.limits?.[resource]);
      const requested = sum(
        objects.map((object) => {
          const copies = object.kind === "DaemonSet" ? nodes.length : (object.spec?.replicas ?? 1);
          return sum((podSpecOf(object).containers ?? []).map(request)) * (Number(copies) || 0);
        }),
      );
      const allocatable = sum(nodes.map(({ status }) => amountOf(status?.allocatable?.[resource])));
      if (requested <= allocatable) return [];
      const problem = `The pods request ${(requested / scale).toFixed(1)} ${unit} before sidecars, and the nodes have ${(allocatable / scale).toFixed(1)}.`;
      return [warning(problem, "Unless the cluster autoscales, add nodes or switch components off.")];
    },
  );
};
