import type { Blueprint } from "../../blueprint/blueprint";
import { kindOf } from "../../cluster/cluster";
import { idOf, isCrd, isPartial, unique } from "../../manifest";
import type { Step } from "../../plan/model";
import type { Mode } from "../mode";
import type { Snapshot } from "../snapshot";

/**
 * Whether `protectData` sets Pulumi's `protect` on an object. CRDs and most namespaces are left to the preflight, which
 * can see whether they hold anything. With `gates: false` it may be unable to look, so then they are protected too.
 */
export function isProtected(step: Step, { catalog, common, plan }: Blueprint, { gates }: Mode): boolean {
  const { object } = step;
  if (!common.protectData || mayBeDeleted(step, common.allowDelete) || catalog.outlives(step)) return false;
  if (object.kind === "PersistentVolumeClaim" || catalog.makesNamespace(object)) return true;
  if (object.kind === "Namespace")
    return !gates || plan.index.inNamespace(object.metadata.name, "PersistentVolumeClaim").length > 0;
  return isCrd(object) && (!gates || catalog.makesNamespace(kindOf(object)));
}

/** A component's claim keeps its resource when the component moves, so consent to lose it in one namespace covers the move. */
function mayBeDeleted({ object, isUsers }: Step, allowDelete: readonly string[] = []): boolean {
  const isMoving = (id: string): boolean =>
    !isUsers &&
    id.startsWith("PersistentVolumeClaim/") &&
    id.replace(/\/.*\//, "/") === `${object.kind}/${object.metadata.name}`;
  return allowDelete.some((id) => id === idOf(object) || isMoving(id));
}

/** An entry of `allowDelete` whose object the plan no longer has. */
export interface Deletion {
  readonly id: string;
  /** The URN of the object's resource, if the state still has that. */
  readonly urn?: string;
}

export function deletionsOf({ blueprint, objects, state }: Snapshot): Deletion[] {
  const kept = new Set(objects.map(idOf));
  return unique(blueprint.common.allowDelete ?? [])
    .filter((id) => !kept.has(id))
    .map((id) => {
      const object = state?.departing.find((each) => idOf(each) === id);
      return { id, urn: object && state?.urnOf(object) };
    });
}

/**
 * Whether an object stays in the cluster when it leaves the stack. Of a service account that a controller made, only some
 * fields are ours, but the provider would delete all of it, and running pods would lose their tokens.
 */
export function isRetained(step: Step, { catalog }: Blueprint): boolean {
  return isPartial(step.object) || catalog.outlives(step);
}
