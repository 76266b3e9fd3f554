import { named } from "../../cluster/cluster";
import { fingerprint, type Manifest } from "../../manifest";
import { accessFor, MESH_POLICY, OWNERS_POLICY } from "./contributors";
import type { LiveProfile, Updating } from "./live";

const PREFIX = "platform-admin-";

export function isAdminsBinding({ metadata }: Manifest): boolean {
  return metadata.name === PREFIX + fingerprint(metadata.annotations?.user ?? "");
}

/** Makes exactly these people the administrators of a profile that a user or kubectl made, and that no stack holds. */
export async function followAdmins(
  { profile, bindings }: LiveProfile,
  admins: readonly string[],
  { cluster }: Updating,
): Promise<void> {
  const namespace = profile.metadata.name;
  const present = new Map(bindings.filter(isAdminsBinding).map((each) => [each.metadata.annotations?.user, each]));
  const wanted = admins.filter((email) => email !== profile.spec.owner.name);
  // A binding is deleted last and made last, so that a run which is killed in between does both objects again.
  for (const [email, binding] of present) {
    if (wanted.includes(email ?? "")) continue;
    await cluster.delete({ ...binding, ...MESH_POLICY });
    await cluster.delete(binding);
  }
  for (const email of wanted.filter((each) => !present.has(each))) {
    // The owner's policy names the gateway and the trust domain that this cluster has.
    const from = (await cluster.get(named(MESH_POLICY, OWNERS_POLICY, namespace)))?.spec.rules[0].from;
    const identity = { name: PREFIX + fingerprint(email), namespace };
    for (const object of from ? accessFor({ email, role: "admin" }, identity, from).reverse() : [])
      await cluster.apply(object);
  }
}
