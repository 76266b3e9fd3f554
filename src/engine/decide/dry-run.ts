// The provider previews a write by a dry run against the cluster as it is. Some would fail only because the steps before
// them have not been taken, and would so block an `up` that is sound. Those must be skipped.
import { isDeepStrictEqual } from "node:util";
import type { Blueprint } from "../../blueprint/blueprint";
import { OVERLAYS } from "../../blueprint/catalog";
import type { Inventory } from "../../cluster/inventory";
import { cached, conflictingField, crdVersionsOf, isCrd, type Manifest, podTemplateOf } from "../../manifest";
import type { Gate, Step } from "../../plan/model";
import { MANAGER } from "./writing";

export interface Preview {
  /** The dry run is certain to fail. */
  readonly skip: boolean;
  /** It is skipped too if one of these gates cannot be passed yet. */
  readonly skipUnlessPassed: readonly Gate[];
  /** It may well succeed, and then gives a readable diff. So the library tries it first, and skips it only if it fails. */
  readonly skipIfRefused: boolean;
  /** The schema of a new, locked CRD tells a reviewer nothing, and is most of the cost of a first preview. */
  readonly hidesSchema: boolean;
}

/** The CRD and the webhooks' workloads that decide whether a step's object is valid. */
export function validatorsOf({ object, gates }: Step, { plan }: Blueprint): Manifest[] {
  const backends = gates.flatMap((gate) => (gate.type === "webhook" ? gate.backends : []));
  return [plan.index.kinds.crdOf(object) ?? [], backends].flat();
}

/** A CRD's schemas, or the images of a webhook's workload. A change to these changes which objects are accepted. */
function rulesOf(validator: Manifest): unknown {
  const containers = podTemplateOf(validator)?.spec.containers;
  return containers?.map(({ image }) => image) ?? crdVersionsOf(validator).map(({ name, schema }) => [name, schema]);
}

/**
 * Whether the provider created the object by a POST. It hands such fields to our manager only in a real update, so a dry
 * run keeps those that the new version drops.
 */
function wasPosted(live: Manifest | undefined): boolean {
  const entries = live?.metadata.managedFields ?? [];
  return entries.some(({ manager, operation }) => operation === "Update" && manager?.startsWith("pulumi-"));
}

/** Gives the function that decides how a step is previewed. `sent` is its object with all annotations. */
export function previewer(blueprint: Blueprint, inventory: Inventory): (step: Step, sent: Manifest) => Preview {
  const { patches, transform } = blueprint.common;
  const upgraded = new Map<Manifest, boolean>();
  const isUpgraded = (validator: Manifest): boolean =>
    cached(upgraded, validator, () => {
      const live = inventory.find(validator);
      return live !== undefined && !isDeepStrictEqual(rulesOf(validator), rulesOf(live));
    });
  return (step, sent) => {
    const { object } = step;
    const live = inventory.find(object);
    const [wanted, present = wanted] = [sent, live].map((each) => each?.metadata.annotations?.[MANAGER]);
    const mayBeEdited =
      blueprint.catalog.holderOf(step) === OVERLAYS.id ||
      transform ||
      patches.some(({ target }) => [undefined, object.kind].includes(target.kind));
    return {
      // The provider moves fields to a new manager only in a real run, so its dry run conflicts with the old manager.
      // A replacement's dry run is a create, which fails because the old object is still there.
      skip: present !== wanted || conflictingField(object, live) !== undefined,
      skipUnlessPassed: live ? [] : step.gates,
      skipIfRefused: wasPosted(live) || validatorsOf(step, blueprint).some(isUpgraded),
      hidesSchema: isCrd(object) && !live && !mayBeEdited,
    };
  };
}
