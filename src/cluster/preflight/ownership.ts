import { ownSteps } from "../../blueprint/blueprint";
import { crdVersionsOf, groupBy, isCrd, isPartial, type Manifest, unique } from "../../manifest";
import { nameIn, ownerOf, rootTypeOf, stackOf, STATE_ID } from "../inventory";
import { type Check, error, type Found, listIds, type Subject } from "./check";

/** An object that is to be written, and is already in the cluster. */
interface Present {
  readonly component: string;
  readonly object: Manifest;
  readonly live: Manifest;
  /** Empty if this library did not write it. */
  readonly holder: string;
}

/** The API server and controllers write an object's status, so their names say nothing of who made it. */
function writersOf(objects: Manifest[]): string {
  const entries = objects.flatMap(({ metadata }) =>
    (metadata.managedFields ?? []).filter((each) => !each.subresource).slice(0, 1),
  );
  const names = unique(entries.map(({ manager }) => manager));
  return names.length > 0 ? ` (written by ${names.slice(0, 3).join(", ")})` : "";
}

/** A create takes over an object that exists, and a destroy would then delete it. */
export const ownership: Check = async (subject) => {
  const { blueprint, inventory, owner, formerNames = [] } = subject;
  const present = ownSteps(blueprint).flatMap(({ object, component, mayExist }): Present[] => {
    const live = isPartial(object) ? undefined : inventory.find(object);
    if (mayExist && live && !ownerOf(live)) return [];
    return live ? [{ component, object, live, holder: ownerOf(live) ?? "" }] : [];
  });
  const isOurs = ({ holder }: Present): boolean =>
    owner === undefined
      ? holder !== ""
      : holder === owner || (stackOf(holder) === stackOf(owner) && formerNames.includes(nameIn(holder)));
  const others = present.filter((each) => !isOurs(each));
  const groups = [...groupBy(others, ({ holder, component }) => `${holder} ${holder ? "" : component}`).values()];
  const unread = inventory.unread.map(({ kind, cause }): Found => ({
    severity: blueprint.common.adopt ? "error" : "warning",
    problem: `Who holds the objects of the kind ${kind} could not be checked: ${cause}`,
    fix: "Repair its controller, with `adopt` off.",
  }));
  return [
    ...unread,
    ...inAnotherState(present, subject),
    ...(await underAnotherUrn(present.filter(isOurs), subject)),
    ...(await Promise.all(groups.map((group) => judge(group, subject)))).flat(),
  ];
};

async function judge(group: Present[], { inventory, blueprint, owner }: Subject): Promise<Found[]> {
  const [{ holder, component }] = group;
  const objects = group.map(({ live }) => live);
  if (holder && owner && stackOf(holder) === stackOf(owner)) {
    const fix = `If you renamed it, pass \`aliases: [{ name: "${nameIn(holder)}" }]\`, or Pulumi would delete these objects. If both are meant to exist, give one to the other as a prerequisite.`;
    return [error(`${listIds(objects)} belong to another component of this stack, ${holder}.`, fix)];
  }
  for (const { object, live, component: user } of group.filter((each) => isCrd(each.object))) {
    const versions = versionsOf((await inventory.get(object)) ?? object);
    if (versions.some((version) => versionsOf(object).includes(version))) continue;
    const fix = user.startsWith("overlays.")
      ? `Take that CRD out of \`${user}\`.`
      : `Set \`components.${user}: false\`.`;
    const problem = `${user}: the cluster's CRD ${object.metadata.name}${writersOf([live])} has only ${versions.join(", ")}, and this one has ${versionsOf(object).join(", ")}. It is another program's, and the two cannot share a cluster.`;
    return [error(problem, fix)];
  }
  if (blueprint.common.adopt) return [];
  const takeOver = "If that stack was renamed or its state is gone, set `adopt: true`.";
  const leave = "If it is in use, switch off here what it installs.";
  if (holder) return [error(`${listIds(objects)} belong to ${holder}.`, `${takeOver} ${leave}`)];
  const spec = blueprint.catalog.specOf(component);
  const canExist = spec && "existing" in spec.settings.shape && !spec.hasTopLevelSettings;
  const advice = [
    ...(canExist
      ? [`If that program runs here, use it as it is with \`components.${component}: { existing: {} }\`.`]
      : []),
    ...(spec?.conflictAdvice ? [spec.conflictAdvice] : []),
    "If nothing else manages them, set `adopt: true` to take them over. A destroy then deletes them.",
  ];
  return [error(`${component}: somebody else made ${listIds(objects)}${writersOf(objects)}.`, advice.join(" "))];
}

export function versionsOf(crd: Manifest): string[] {
  return crdVersionsOf(crd).map(({ name }) => name);
}

/** A component's class and parents are part of its URN. If they change, Pulumi writes each object and then deletes it. */
async function underAnotherUrn(present: Present[], { rootType, state }: Subject): Promise<Found[]> {
  if (!state) return [];
  const suspects = present.filter(({ live }) => rootTypeOf(live) !== rootType).map(({ live }) => live);
  const holders = await Promise.all(suspects.map((live) => state.otherHolderOf(live)));
  const held = suspects.flatMap((live, at) => (holders[at] ? [{ live, holder: holders[at] }] : []));
  return [...groupBy(held, ({ holder }) => holder.urn).values()].map((group) => {
    const [{ holder }] = group;
    const fix = holder.isSameClass
      ? `If you changed its parent, pass \`aliases: ["${holder.urn}"]\`, or Pulumi would delete these objects.`
      : "Keep that component, or Pulumi would delete these objects. If both are meant to exist, give one to the other as a prerequisite.";
    const objects = listIds(group.map(({ live }) => live));
    return error(`${objects} belong to another component of this stack, ${holder.urn}.`, fix);
  });
}

/** The objects of a component that was renamed or moved are left to the other checks, since it may have a new id. */
function inAnotherState(present: Present[], { blueprint, owner, rootType, stateId }: Subject): Found[] {
  const foreign = present
    .filter(({ holder, live }) => holder === owner && rootTypeOf(live) === rootType)
    .map(({ live }) => live)
    .filter(({ metadata }) => ![undefined, stateId].includes(metadata.annotations?.[STATE_ID]));
  if (foreign.length === 0 || blueprint.common.adopt) return [];
  return [
    error(
      `${listIds(foreign)} belong to another Pulumi state, which also has a component ${owner}.`,
      "Check the backend with `pulumi whoami --verbose`, and the kubeconfig. If that state is gone, set `adopt: true`.",
    ),
  ];
}
