// A profile's namespace is its controller's and no resource of the stack, so that no change of labels can delete it.
import { isDeepStrictEqual } from "node:util";
import { type Cluster, core } from "../../cluster/cluster";
import { namespaceLabelsOf, PREFIX, type V1ManagedFieldsEntry } from "../../manifest";
import type { LiveProfile } from "./live";

const MANAGER = `${PREFIX}-labels`;

/** Gives the namespace the labels that its Profile lists, and takes away those that it no longer does. */
export async function labelNamespace(cluster: Cluster, { profile, namespace }: LiveProfile): Promise<void> {
  const labels = namespaceLabelsOf(profile);
  const { name, uid, managedFields = [], labels: live = {} } = namespace.metadata;
  const ours = managedFields.find(({ manager }: V1ManagedFieldsEntry) => manager === MANAGER);
  const given = Object.keys(ours?.fieldsV1?.["f:metadata"]?.["f:labels"] ?? {}).map((field) =>
    field.slice("f:".length),
  );
  if (isDeepStrictEqual(Object.fromEntries(given.map((key) => [key, live[key]])), labels)) return;
  // With the UID, this cannot make a namespace that has gone since it was listed.
  await cluster.apply({ ...core("Namespace"), metadata: { name, uid, labels } }, MANAGER);
}
