import { type EnabledComponents, settingsReader } from "../../blueprint/spec";
import { KubeflowError } from "../../errors";
import { groupBy, idOf, parseQuantity, unique } from "../../manifest";
import type { Manifest, V1LabelSelector, V1LimitRangeItem } from "../../manifest";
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

/** The label by which a cluster queue's `namespaces` selects. */
export const NAMESPACE_NAME = "kubernetes.io/metadata.name";

/** Throws for a local queue in which no job would ever start. */
export function refuseDeadQueues(objects: readonly Manifest[]): void {
  const byKind = groupBy(objects, ({ kind }) => kind);
  refuseShutOut(byKind);
  refuseUncovered(byKind);
}

function refuseShutOut(byKind: Map<string, Manifest[]>): void {
  const selectors = new Map(
    byKind.get("ClusterQueue")?.map((each) => [each.metadata.name, each.spec?.namespaceSelector]),
  );
  const problems = (byKind.get("LocalQueue") ?? []).flatMap(({ metadata: { name, namespace }, spec }) => {
    const selector: V1LabelSelector | undefined = selectors.get(spec?.clusterQueue);
    const listed = selector?.matchExpressions?.find(({ key, operator }) => key === NAMESPACE_NAME && operator === "In");
    return namespace && listed?.values && !listed.values.includes(namespace)
      ? `components.kueue.clusterQueues: the \`namespaces\` of "${spec.clusterQueue}" leave out ${namespace}, whose queue "${name}" feeds it.`
      : [];
  });
  if (problems.length > 0)
    throw new KubeflowError(
      "These queues would admit no job:",
      ...problems,
      "List it there, or give it another queue.",
    );
}

/** A LimitRange may give every container a resource that its namespace's queue does not list. */
function refuseUncovered(byKind: Map<string, Manifest[]>): void {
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
