import type * as pulumi from "@pulumi/pulumi";
import type { Blueprint } from "../blueprint/blueprint";
import { type ComponentIdentity, PLATFORM } from "../blueprint/catalog";
import type { Inventory } from "../cluster/inventory";
import { crdVersionsOf, isBuiltIn, isCrd, type Manifest, stableId, stableName, unique, versionOf } from "../manifest";
import type { Step } from "../plan/model";
import { COMPONENT, HASHED_CRD, nameOf, tokenOf, typeOf, type Urn } from "./names";
import type { Renames } from "./renames";

const CUSTOM_VERSIONS = ["v1alpha1", "v1alpha2", "v1alpha3", "v1beta1", "v1beta2", "v1", "v2"];
const BUILT_IN_VERSIONS: Record<string, string[]> = {
  HorizontalPodAutoscaler: ["v1", "v2beta2", "v2"],
  PodDisruptionBudget: ["v1beta1", "v1"],
};

/** The classes from a `Kubeflow` down to the one that holds an object. */
type Path = readonly ComponentIdentity[];

export interface Placement {
  readonly step: Step;
  /** The type that the resource has now. */
  readonly type: string;
  readonly blueprint: Blueprint;
  readonly parent: pulumi.Resource;
  readonly parentName: string;
  readonly renames: Renames;
  readonly inventory: Promise<Inventory | undefined>;
}

/**
 * Every URN that an object's resource may have had. Its root may have been renamed, it may have moved to another
 * component, and it may have had another type, all in one run.
 */
export function aliasesOf(placement: Placement): pulumi.Input<string | pulumi.Alias>[] {
  const { step, blueprint, parent, parentName, renames } = placement;
  const types = unique([placement.type, ...typesOf(step.object, blueprint.plan.index.kinds.crdOf(step.object))]);
  const name = nameOf(parentName, step);
  const moves = renames.type !== tokenOf(PLATFORM) ? [] : formerComponentsOf(placement);
  return [
    ...types.slice(1).map((type) => ({ type })),
    ...types.flatMap((type) => renames.formerUrns(name, type, parent)),
    ...moves.flatMap((path) =>
      renames.urns.flatMap((root) => types.map(async (type) => urnIn(await path, await root, step, type))),
    ),
    ...twinAliases(placement),
  ];
}

/** The same object can be written in any of its kind's versions, and a CRD can be held whole or as a hash. */
function typesOf(object: Manifest, crd: Manifest | undefined): string[] {
  if (isCrd(object)) return [typeOf(object), HASHED_CRD];
  const declared = crdVersionsOf(crd).map(({ name }) => name);
  const others = isBuiltIn(object) ? (BUILT_IN_VERSIONS[object.kind] ?? []) : [...CUSTOM_VERSIONS, ...declared];
  return [...new Set([versionOf(object), ...others])].map((version) => typeOf(object, version));
}

/**
 * Upstream moves objects between overlays, so any other component may have held this one. The live object's annotation
 * says which. An alias for every component is costly, and is given only with the gates off, when it may be unreadable.
 */
function formerComponentsOf({ step, blueprint, inventory }: Placement): (Path | Promise<Path>)[] {
  const { holders } = blueprint.catalog;
  const own = blueprint.catalog.holderOf(step);
  if (!blueprint.common.gates) return [...holders].filter(([id]) => id !== own).map(([, path]) => path);
  const previous = inventory.then((found) => found?.find(step.object)?.metadata.annotations?.[COMPONENT] ?? own);
  return [previous.then((id) => holders.get(id) ?? holders.get(own) ?? [])];
}

function urnIn(path: Path, root: Urn, step: Step, type: string): string {
  const types = [root.types, ...path.map(tokenOf), type];
  return [root.prefix, types.join("$"), nameOf(`${root.name}-${path.at(-1)?.id}`, step)].join("::");
}

/** A user's object gains its hash in its resource's name when a twin joins it, and loses it when the twin goes. */
function twinAliases({ step, blueprint, parentName, inventory }: Placement): pulumi.Input<pulumi.Alias>[] {
  const { object, isUsers, hasTwin } = step;
  if (!isUsers || stableName(object) === object.metadata.name) return [];
  const other = { name: nameOf(parentName, { ...step, hasTwin: !hasTwin }) };
  if (!hasTwin) return [other];
  const twins = blueprint.plan.index
    .inNamespace(object.metadata.namespace, object.kind)
    .filter((each) => stableId(each) === stableId(object));
  // Only one resource may claim an alias, and it is the one that was there first.
  const first = inventory.then((found) => twins.find((twin) => found?.find(twin)));
  return [first.then((twin) => (twin === object ? other : { name: nameOf(parentName, step) }))];
}
