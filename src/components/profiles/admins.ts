import { named } from "../../cluster/cluster";
import { fingerprint, type Manifest } from "../../manifest";
import { accessFor, MESH_POLICY, OWNERS_POLICY } from "./contributors";
import type { LiveProfile, Updating } from "./live";
import { NO_MEMBER } from "./provides";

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
  // A binding without the mark comes with a policy that opens the team's pages.
  for (const email of wanted.filter((each) => !present.get(each)?.metadata.annotations?.[NO_MEMBER])) {
    // The owner's policy names the gateway and the trust domain that this cluster has.
    const owners = await cluster.get(named(MESH_POLICY, OWNERS_POLICY, namespace));
    const principals: string[] | undefined = owners && (owners.spec.rules[0].from?.[0].source.principals ?? []);
    const identity = { name: PREFIX + fingerprint(email), namespace };
    const objects = principals && accessFor({ email, role: "admin", asMember: "none" }, identity, principals);
    for (const object of objects?.reverse() ?? []) await cluster.apply(object);
  }
}
