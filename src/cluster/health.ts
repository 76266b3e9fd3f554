import { type Blueprint, ownObjects } from "../blueprint/blueprint";
import { groupBy, idOf, isCrd, keyOf, type Manifest, unique } from "../manifest";
import type { Step } from "../plan/model";
import { closingGates } from "../plan/samples";
import type { Cluster } from "./cluster";
import { Inventory, ownerOf } from "./inventory";
import { look, notYet } from "./poll";
import { probe } from "./probe";
import { hasReadiness, readinessOf } from "./readiness";
import { contentsOf, declaredInstancesOf, isDeclared } from "./users-objects";

export interface Health {
  name: string;
  healthy: boolean;
  problems: string[];
}

/** Checks each component's readiness as an install does, but only once and without waiting. */
export async function healthOf(cluster: Cluster, blueprint: Blueprint): Promise<Health[]> {
  const { steps, index } = blueprint.plan;
  const planned = steps.map(({ object }) => object);
  const inventory = await Inventory.take(cluster, planned);
  const judge = (step: Step): string[] => {
    const { object } = step;
    const unread = inventory.unread.find(({ kind }) => kind === object.kind);
    if (unread) return [`${idOf(object)} cannot be read: ${unread.cause}`];
    const live = inventory.find(object);
    if (!live) return [`${idOf(object)} is missing`];
    const isStopped = hasReadiness(step) && live.spec?.replicas === 0 && object.spec?.replicas !== 0;
    const verdict = isStopped ? notYet("it is scaled to zero") : readinessOf(step, live);
    return verdict.ok ? [] : [`${idOf(object)}: ${verdict.why}`];
  };
  const judged = steps.filter(({ external, object }) => !external || isCrd(object));
  const components = [...groupBy(judged, ({ component }) => component)];
  return Promise.all(
    components.map(async ([name, members]) => {
      const objects = members.map(({ object }) => object);
      const problems = members.flatMap(judge);
      for (const gate of problems.length === 0 ? closingGates(objects, index) : []) {
        const verdict = await look(() => probe(cluster, gate));
        if (!verdict.ok) problems.push(`the webhook ${gate.name} does not answer: ${verdict.why}`);
      }
      return { name, healthy: problems.length === 0, problems };
    }),
  );
}

export interface AtRisk {
  id: string;
  /** The object of the installation that it would be deleted with. */
  with: string;
  /** A destroy waits for these, and their controller may be gone by then. */
  finalizers: string[];
}

/** The users' objects that `pulumi destroy` would take with it or wait for. */
export async function usersObjectsAtRisk(cluster: Cluster, blueprint: Blueprint): Promise<AtRisk[]> {
  const own = ownObjects(blueprint);
  const ownKeys = new Set(own.map(keyOf));
  const found = new Map<string, AtRisk>();
  // A controller copies annotations to what it makes, so the platform's ReplicaSets look as if a stack wrote them.
  const isCopy = (object: Manifest): boolean =>
    Boolean(ownerOf(object)) && !isDeclared(object) && object.kind !== "PersistentVolumeClaim";
  const note = (holder: Manifest, objects: Manifest[]): void => {
    for (const object of objects.filter(
      (each) => !ownKeys.has(keyOf(each)) && !found.has(keyOf(each)) && !isCopy(each),
    )) {
      found.set(keyOf(object), { id: idOf(object), with: idOf(holder), finalizers: object.metadata.finalizers ?? [] });
    }
  };
  const { catalog } = blueprint;
  const holders = own.filter((object) => object.kind === "Namespace" || catalog.makesNamespace(object));
  for (const crd of own.filter(isCrd)) {
    const instances = await declaredInstancesOf(cluster, crd, catalog);
    note(crd, instances);
    holders.push(...instances.filter((object) => catalog.makesNamespace(object)));
  }
  const contents = await contentsOf(cluster, unique(holders.map(({ metadata }) => metadata.name)), catalog);
  for (const holder of holders) note(holder, contents.get(holder.metadata.name) ?? []);
  return [...found.values()];
}
