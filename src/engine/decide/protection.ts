import type { Blueprint } from "../../blueprint/blueprint";
import { kindOf } from "../../cluster/cluster";
import { isCrd, isPartial } from "../../manifest";
import type { Step } from "../../plan/model";
import type { Mode } from "../mode";

/**
 * Whether `protectData` sets Pulumi's `protect` on an object. CRDs and most namespaces are left to the preflight, which
 * can see whether they hold anything. With `gates: false` it may be unable to look, so then they are protected too.
 */
export function isProtected(step: Step, { catalog, common, plan }: Blueprint, { gates }: Mode): boolean {
  const { object } = step;
  if (!common.protectData || catalog.outlives(step)) return false;
  if (object.kind === "PersistentVolumeClaim" || catalog.makesNamespace(object)) return true;
  if (object.kind === "Namespace")
    return !gates || plan.index.inNamespace(object.metadata.name, "PersistentVolumeClaim").length > 0;
  return isCrd(object) && (!gates || catalog.makesNamespace(kindOf(object)));
}

/**
 * Whether an object stays in the cluster when it leaves the stack. Of a service account that a controller made, only some
 * fields are ours, but the provider would delete all of it, and running pods would lose their tokens.
 */
export function isRetained(step: Step, { catalog }: Blueprint): boolean {
  return isPartial(step.object) || catalog.outlives(step);
}
