import * as pulumi from "@pulumi/pulumi";
import { groupOf } from "../manifest/identity";
import { isDefinition, type Manifest } from "../manifest/manifest";
import type { ObjectIndex } from "../plan/object-index";
import { STASH } from "./names";
import type { FormerUrns } from "./renames";

/**
 * Whether `protectData` sets Pulumi's `protect` on an object. CRDs and other namespaces are left to the preflight, which
 * can see whether they hold anything, unless it cannot run.
 */
export function holdsData(object: Manifest, index: ObjectIndex, hasPreflight: boolean): boolean {
  if (object.kind === "PersistentVolumeClaim" || (object.kind === "Profile" && groupOf(object) === "kubeflow.org"))
    return true;
  if (object.kind === "Namespace")
    return !hasPreflight || index.inNamespace(object.metadata.name, "PersistentVolumeClaim").length > 0;
  return isDefinition(object) && (!hasPreflight || object.metadata.name === "profiles.kubeflow.org");
}

/**
 * `pulumi destroy` runs no program, and without a preview it deletes until it meets a protected resource. This one
 * depends on all the others, so it is met first. It stays when the guard is off, as a protected resource cannot go.
 */
export function guardAgainstDestroy(
  name: string,
  parent: pulumi.Resource,
  isOn: boolean,
  last: Promise<pulumi.Resource[]>,
  formerUrns: FormerUrns,
): void {
  const input = "Set protectData to false and run pulumi up before you destroy or remove this installation.";
  const own = `${name}/protectData`;
  new pulumi.Stash(
    own,
    { input },
    { parent, aliases: formerUrns(own, STASH, parent), protect: isOn || undefined, dependsOn: last },
  );
}
