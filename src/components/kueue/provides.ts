import { type EnabledComponents, settingsReader } from "../../blueprint/spec";
import type { Manifest } from "../../manifest";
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
