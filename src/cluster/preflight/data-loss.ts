import { classless, conflictingField, groupOf, idOf, keyOf, type Kind, type Manifest, unique } from "../../manifest";
import { ApiError, core, CRD } from "../cluster";
import { ownerOf, RETAINED, rootTypeOf } from "../inventory";
import { contentsOf, declaredInstancesOf, isDeclared } from "../users-objects";
import { type Check, error, type Found, listIds, type Rule, type Subject, warning } from "./check";

interface Loss {
  readonly id: string;
  readonly problem: string;
  readonly fix: string;
}

/** Tells which live objects this run would delete: those that this component wrote and no longer wants. */
class Departures {
  private readonly kept: Set<string>;
  private readonly owners: Set<string | undefined>;

  constructor(private readonly subject: Subject) {
    const { objects, inventory, owner } = subject;
    this.kept = new Set(objects.map(keyOf));
    // `doctor` does not know the owner, and a rename changes it. So whoever owns the objects that stay is taken to be
    // this component too.
    const present = objects.flatMap((object) => inventory.find(object) ?? []).map(ownerOf);
    this.owners = new Set([owner, ...present].filter(Boolean));
  }

  async among(live: readonly Manifest[]): Promise<Manifest[]> {
    const { rootType, readState } = this.subject;
    const unwanted = live.filter(
      (each) => this.owners.has(ownerOf(each)) && !this.kept.has(keyOf(each)) && !each.metadata.annotations?.[RETAINED],
    );
    const isMarkedOurs = (each: Manifest): boolean => rootTypeOf(each) === rootType;
    if (!readState || unwanted.length === 0) return unwanted.filter(isMarkedOurs);
    // A component of another class may have the same name, and only the state knows which of the two holds an object.
    const state = await readState();
    const departing = new Set(state.departing.map(keyOf));
    // An object keeps its annotations after `pulumi state delete` or a lost state, but Pulumi will not delete it.
    // A ReplicaSet is never in the state: it has its Deployment's annotations, and goes with it.
    const mayGo = (each: Manifest): boolean => !isDeclared(each) || state.has(each);
    return unwanted.filter((each) => (isMarkedOurs(each) && mayGo(each)) || departing.has(keyOf(each)));
  }

  async ofKind(kind: Kind): Promise<Manifest[]> {
    const { cluster, readState } = this.subject;
    try {
      return await this.among(await cluster.listMetadata(kind));
    } catch (cause) {
      // A kind whose conversion webhook is down must not block the run that repairs it, if that run deletes none.
      const isOfKind = (each: Manifest): boolean => each.kind === kind.kind && groupOf(each) === groupOf(kind);
      if (cause instanceof ApiError && readState && !(await readState()).departing.some(isOfKind)) return [];
      throw cause;
    }
  }

  async notAmong(live: readonly Manifest[]): Promise<Manifest[]> {
    const leaving = new Set(await this.among(live));
    return live.filter((each) => !leaving.has(each));
  }
}

/** Refuses to let an object go if users, another stack, or an object that stays would lose something with it. */
export const dataLoss: Check = async (subject) => {
  const { cluster, blueprint, objects, inventory } = subject;
  if (!blueprint.common.protectData) return [];
  const departures = new Departures(subject);
  const losses: Loss[] = [];
  const refuse = (object: Manifest, loss: string, fix = "Keep what it belongs to."): unknown =>
    losses.push({ id: idOf(object), problem: `This run would delete ${idOf(object)}${loss}.`, fix });
  const refuseIfAny = (object: Manifest, loss: string, lost: Manifest[], fix?: string): unknown =>
    lost.length > 0 && refuse(object, `, ${loss} ${listIds(lost, 20)}`, fix);

  for (const claim of await departures.ofKind(core("PersistentVolumeClaim"))) refuse(claim, " and its data");
  for (const claim of objects.filter((object) => object.kind === "PersistentVolumeClaim")) {
    // A change of class has its own check.
    const field = conflictingField(classless(claim), inventory.find(claim));
    if (field) refuse(claim, ` and its data, to change its ${field}`, "Put the old value back.");
  }
  const { catalog } = blueprint;
  // What goes with its namespace is named in that namespace's refusal, and needs no consent of its own.
  const namespaces = await departures.among(inventory.namespaces);
  const goingNamespaces = new Set<string | undefined>(namespaces.map(({ metadata }) => metadata.name));
  for (const [group, kind] of Object.keys(catalog.facts.namespaceMakers).map((name) => name.split("/"))) {
    for (const maker of await departures.ofKind({ apiVersion: `${group}/v1`, kind })) {
      goingNamespaces.add(maker.metadata.name);
      const claims = await cluster.listMetadata(core("PersistentVolumeClaim"), maker.metadata.name);
      refuse(maker, ` and its namespace${claims.length > 0 ? `, with ${listIds(claims, 20)}` : ""}`);
    }
  }
  for (const crd of await departures.ofKind(CRD)) {
    const instances = await declaredInstancesOf(cluster, crd, catalog);
    const fix = "Delete those objects first, or keep what it belongs to.";
    refuseIfAny(crd, "and with it", await departures.notAmong(instances), fix);
  }
  const names = namespaces.map(({ metadata }) => metadata.name);
  const contents = await contentsOf(cluster, names, catalog);
  for (const namespace of namespaces)
    refuseIfAny(namespace, "and with it", await departures.notAmong(contents.get(namespace.metadata.name) ?? []));
  for (const { used, user, uses } of catalog.specs.flatMap(({ preflight }) => preflight?.usages ?? [])) {
    const gone = await departures.ofKind(used);
    const users = gone.length > 0 ? await departures.notAmong(await cluster.list(user)) : [];
    const fix = "Keep it until those are gone or use another.";
    const usersOf = ({ metadata }: Manifest): Manifest[] =>
      users.filter((each) => uses(each, metadata) && !goingNamespaces.has(each.metadata.namespace));
    for (const object of gone) refuseIfAny(object, "which is still used by", usersOf(object), fix);
  }
  return withoutConsent(losses, blueprint.common.allowDelete);
};

/** Each refusal ends with the one line that would accept them all. */
function withoutConsent(losses: readonly Loss[], allowed: readonly string[] = []): Found[] {
  const refused = losses.filter(({ id }) => !allowed.includes(id));
  const line = `allowDelete: [${unique([...allowed, ...refused.map(({ id }) => id)]).join(", ")}]`;
  return refused.map(({ problem, fix }) => error(problem, `${fix} Or save what matters, and add \`${line}\`.`));
}

/** A consent that stays in the settings would also cover a later mistake. */
export const unusedConsent: Rule = ({ blueprint, objects }) => {
  const kept = new Set(objects.map(idOf));
  return (blueprint.common.allowDelete ?? [])
    .filter((id) => kept.has(id))
    .map((id) =>
      warning(
        `allowDelete names ${id}, which the settings still have, so it is not protected.`,
        "Unless this run replaces it, take it off the list.",
      ),
    );
};
