import { type EnabledComponents, settingsReader } from "../../blueprint/spec";
import { KubeflowError } from "../../errors";
import { groupBy, idOf, type Manifest, parseQuantity, unique, type V1LimitRangeItem } from "../../manifest";
import type { KueueConfig } from "./settings";

export const kueueIn = settingsReader<KueueConfig>("kueue");

export const DEFAULT_QUEUE = "default";

export function kueueObject(kind: string, name: string, spec: object, namespace?: string): Manifest {
  return { apiVersion: "kueue.x-k8s.io/v1beta2", kind, metadata: { name, namespace }, spec };
}

export function localQueue(name: string, namespace: string, clusterQueue: string): Manifest {
  return kueueObject("LocalQueue", name, { clusterQueue }, namespace);
}

export function clusterQueueNames(enabled: EnabledComponents): string[] {
  const { defaultQueue, clusterQueues = [] } = kueueIn(enabled) ?? {};
  return [...(defaultQueue ? [DEFAULT_QUEUE] : []), ...clusterQueues.map(({ name }) => name)];
}

/** Throws if a LimitRange gives every container a resource that its namespace's queue does not list. No job there would start. */
export function refuseUncovered(objects: readonly Manifest[]): void {
  const byKind = groupBy(objects, ({ kind }) => kind);
  const ranges = groupBy(byKind.get("LimitRange") ?? [], ({ metadata }) => metadata.namespace ?? "");
  const queues = new Map(byKind.get("ClusterQueue")?.map((each) => [each.metadata.name, each]));
  const problems = (byKind.get("LocalQueue") ?? []).flatMap(({ metadata, spec }) => {
    const groups: { coveredResources: string[] }[] | undefined = queues.get(spec?.clusterQueue)?.spec.resourceGroups;
    const isCovered = (name: string): boolean => !groups || groups.some((each) => each.coveredResources.includes(name));
    return (ranges.get(metadata.namespace ?? "") ?? []).flatMap((range) =>
      defaultRequestsOf(range)
        .filter((name) => !isCovered(name))
        .map(
          (name) =>
            `components.kueue.clusterQueues: "${spec.clusterQueue}" has no quota of ${name}, which ${idOf(range)} gives to every container.`,
        ),
    );
  });
  if (problems.length > 0)
    throw new KubeflowError(
      "These queues would admit no job:",
      ...unique(problems),
      "Give the queue a quota of it, or remove the default.",
    );
}

/** The API server takes a missing request from the default limit, and that from the highest. Kueue ignores a request of zero. */
function defaultRequestsOf({ spec }: Manifest): string[] {
  const items: (V1LimitRangeItem & { default?: object })[] = spec?.limits ?? [];
  return items
    .filter(({ type }) => type === "Container")
    .flatMap((item) => Object.entries({ ...item.min, ...item.max, ...item.default, ...item.defaultRequest }))
    .filter(([, amount]) => parseQuantity(amount) !== 0)
    .map(([name]) => name);
}
