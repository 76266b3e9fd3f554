// A profile's namespace is its controller's and no resource of the stack, so that no change of labels can delete it.
import { type Cluster, core } from "../../cluster/cluster";
import { annotate, type Labels, type Manifest, PREFIX, type V1ManagedFieldsEntry } from "../../manifest";
import type { LiveProfile } from "./live";

/** On a Profile: the labels for its namespace, as `key=value` with commas between. Neither mark can be in a label. */
const LABELS = `${PREFIX}/namespace-labels`;
const MANAGER = `${PREFIX}-labels`;

export function withNamespaceLabels(profile: Manifest, labels: Labels = {}): Manifest {
  const pairs = Object.entries(labels).map(([key, value]) => `${key}=${value}`);
  if (pairs.length > 0) annotate(profile, { [LABELS]: pairs.sort().join(",") });
  return profile;
}

/** Gives the namespace the labels that its Profile lists, and takes away those that it no longer does. */
export async function labelNamespace(cluster: Cluster, { profile, namespace }: LiveProfile): Promise<void> {
  const listed: string | undefined = profile.metadata.annotations?.[LABELS];
  const { name, uid, managedFields = [] } = namespace.metadata;
  if (!listed && !managedFields.some(({ manager }: V1ManagedFieldsEntry) => manager === MANAGER)) return;
  const labels = Object.fromEntries(listed?.split(",").map((pair) => pair.split("=")) ?? []);
  // With the UID, this cannot make a namespace that has gone since it was listed.
  await cluster.apply({ ...core("Namespace"), metadata: { name, uid, labels } }, MANAGER);
}
