import { ownerOf } from "../../cluster/inventory";
import { idOf, keyOf, type Manifest, type RbacV1Subject } from "../../manifest";
import { isAdminsBinding } from "./admins";
import { MESH_POLICY, OWNERS_BINDING } from "./contributors";
import type { LiveProfile, Updating } from "./live";
import { NOBODY } from "./provides";

function peopleIn({ subjects = [] }: Manifest): string[] {
  return subjects.filter(({ kind }: RbacV1Subject) => kind !== "ServiceAccount").map(({ name }: RbacV1Subject) => name);
}

/**
 * Pulumi deletes the objects of a person who has left the settings, but that person may also have been added in the
 * dashboard. Such access ends here.
 */
export async function removeLeavers(
  { profile, namespace, bindings }: LiveProfile,
  { cluster, declared, warn }: Updating,
): Promise<void> {
  const owner: string = profile.spec.owner.name;
  const isDeclared = (binding: Manifest): boolean => declared.has(keyOf(binding));
  const contributors = bindings.filter((each) => ownerOf(each) && each.metadata.annotations?.user);
  const staying = new Set([owner, ...contributors.filter(isDeclared).flatMap(peopleIn)]);
  const former = new Set([namespace.metadata.annotations?.owner, ...contributors.flatMap(peopleIn)]);
  const hasLeft = (name: string): boolean => !staying.has(name) && former.has(name);
  const others = bindings.filter(
    (each) => !ownerOf(each) && !isAdminsBinding(each) && each.metadata.name !== OWNERS_BINDING,
  );
  for (const binding of others) {
    const leavers = peopleIn(binding).filter(hasLeft);
    if (leavers.includes(binding.metadata.annotations?.user ?? "")) {
      await cluster.delete({ ...binding, ...MESH_POLICY });
      await cluster.delete(binding);
    } else if (leavers.length > 0 && owner !== NOBODY) {
      // Neither this library nor the dashboard made it, so it may be meant to stay.
      warn(`${idOf(binding)} still gives access to ${leavers.join(", ")}. Delete it unless that is meant.`);
    }
  }
}
