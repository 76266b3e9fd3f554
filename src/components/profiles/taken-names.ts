import type { BuildContext } from "../../blueprint/spec";
import { core, named } from "../../cluster/cluster";
import { KubeflowError } from "../../errors";
import { isPlaceholder, type Manifest } from "../../manifest";
import { profileOf } from "./provides";

/**
 * Refuses a new profile whose namespace is somebody else's. The controller would stall the run on it, and the exported
 * waves would give that namespace away. Returns what it must read for that.
 */
export function refuseTakenNames(declared: readonly Manifest[], isListed: boolean, { live }: BuildContext): Manifest[] {
  const byId = new Map(live?.map((each) => [`${each.kind}/${each.metadata.name}`, each]));
  for (const [at, { metadata, spec }] of declared.entries()) {
    const namespace = byId.get(`Namespace/${metadata.name}`)?.metadata;
    if (!namespace || namespace.deletionTimestamp || byId.has(`Profile/${metadata.name}`)) continue;
    // A restore brings the namespace back with its owner's name on it.
    const owner = namespace.annotations?.owner;
    if (owner === spec.owner.name || (owner && isPlaceholder(spec.owner.name))) continue;
    throw new KubeflowError(
      `components.profiles.profiles${isListed ? `[${at}].name` : ""}: the cluster has a namespace "${metadata.name}" that is no profile's, and a profile owns its namespace.`,
      `${isListed ? "Choose another name" : "List your profiles"}, or give all that is in it to the profile with \`kubectl annotate namespace ${metadata.name} --overwrite owner=<the profile's owner>\`.`,
    );
  }
  return declared.flatMap(({ metadata: { name } }) => [named(core("Namespace"), name), profileOf(name, "")]);
}
