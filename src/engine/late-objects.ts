import type { Cluster } from "../cluster/cluster";
import { annotate, isPartial, type Manifest, PREFIX, type V1LocalObjectReference } from "../manifest";
import type { Step } from "../plan/model";
import { known } from "./outputs";
import type { Values } from "./values";

/** On an account that a controller made: the pull secrets that were added to it, so that others' can be told apart. */
const ADDED = `${PREFIX}/pull-secrets`;

/** Whether what is sent for this step depends on what the cluster holds. */
export function dependsOnCluster({ object, hasAssumedNamespace, formerNamespace }: Step): boolean {
  return Boolean(hasAssumedNamespace || formerNamespace) || isPartial(object);
}

/** The top-level fields that `settledObject` may give. */
export function settledFieldsOf({ object }: Step): string[] {
  return [...Object.keys(object), ...(isPartial(object) ? ["imagePullSecrets"] : [])];
}

/** The object to send, once the preflight has settled its namespace. */
export async function settledObject({ object }: Step, cluster: Cluster | undefined, values: Values): Promise<Manifest> {
  if (!isPartial(object)) return cluster?.scoped(object) ?? object;
  // The list is written as a whole, so the entries that others put there are sent again.
  const live = await cluster?.get(object);
  const ours: V1LocalObjectReference[] = object.imagePullSecrets ?? [];
  // Once this library has written the list it owns it, and leaving it out would remove the others' entries too.
  if (ours.length === 0 && live?.metadata.annotations?.[ADDED] === undefined) return object;
  const names = (await known<V1LocalObjectReference[]>(values.bindAll(ours)))?.value.map(({ name }) => name) ?? [];
  const notTheirs = [...names, ...(live?.metadata.annotations?.[ADDED]?.split(",") ?? [])];
  const theirs = (live?.imagePullSecrets ?? []).filter(({ name }: V1LocalObjectReference) => !notTheirs.includes(name));
  const all = [...theirs, ...ours];
  const sent = { ...object, metadata: { ...object.metadata }, imagePullSecrets: all.length > 0 ? all : undefined };
  annotate(sent, { [ADDED]: ours.map(({ name }) => name).join(",") });
  return sent;
}
