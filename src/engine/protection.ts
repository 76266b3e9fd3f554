import * as pulumi from "@pulumi/pulumi";
import type { Blueprint } from "../blueprint/blueprint";
import { kindOf } from "../cluster/cluster";
import { isCrd, type Manifest } from "../manifest";
import type { Stashing } from "./credentials";

/**
 * Whether `protectData` sets Pulumi's `protect` on an object. CRDs and other namespaces are left to the preflight, which
 * can see whether they hold anything. With the gates off it may be unable to look, so they are protected too.
 */
export function holdsData(object: Manifest, { catalog, common, plan }: Blueprint): boolean {
  if (object.kind === "PersistentVolumeClaim" || catalog.makesNamespace(object)) return true;
  if (object.kind === "Namespace")
    return !common.gates || plan.index.inNamespace(object.metadata.name, "PersistentVolumeClaim").length > 0;
  return isCrd(object) && (!common.gates || catalog.makesNamespace(kindOf(object)));
}

/**
 * `pulumi destroy` runs no program, and without a preview it deletes until it meets a protected resource. This one
 * depends on all the others, so it is met first. It stays when the guard is off, as a protected resource cannot go.
 */
export function guardAgainstDestroy(
  { name, ...opts }: Stashing,
  isOn: boolean,
  last: Promise<pulumi.Resource[]>,
): void {
  const input = "Set protectData to false and run pulumi up before you destroy or remove this installation.";
  new pulumi.Stash(name, { input }, { ...opts, protect: isOn || undefined, dependsOn: last });
}
