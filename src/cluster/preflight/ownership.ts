import { ownSteps } from "../../blueprint/blueprint";
import { crdVersionsOf, groupBy, isCrd, isPartial, type Manifest, unique } from "../../manifest";
import { nameIn, ownerOf, rootTypeOf, stackOf, STATE_ID } from "../inventory";
import { error, type Found, listIds, type Observed, type Rule } from "./check";

/** An object that is to be written, and is already in the cluster. */
interface Present {
  readonly component: string;
  readonly object: Manifest;
  readonly live: Manifest;
  /** Its owner annotation, which is empty if this library did not write it. */
  readonly madeBy: string;
}

/** Names the managers that made these objects. Those that wrote only a status are left out, as they did not make it. */
function writersOf(objects: Manifest[]): string {
  const entries = objects.flatMap(({ metadata }) =>
    (metadata.managedFields ?? []).filter((each) => !each.subresource).slice(0, 1),
  );
  const names = unique(entries.map(({ manager }) => manager));
  return names.length > 0 ? ` (written by ${names.slice(0, 3).join(", ")})` : "";
}

/** Refuses to write what others made. The provider's create would take it over, and a destroy would then delete it. */
export const ownership: Rule = (observed) => {
  const { blueprint, inventory, owner, formerNames = [] } = observed;
  const present = ownSteps(blueprint).flatMap(({ object, component, mayExist }): Present[] => {
    const live = isPartial(object) ? undefined : inventory.find(object);
    if (mayExist && live && !ownerOf(live)) return [];
    return live ? [{ component, object, live, madeBy: ownerOf(live) ?? "" }] : [];
  });
  const isOurs = ({ madeBy }: Present): boolean =>
    owner === undefined
      ? madeBy !== ""
      : madeBy === owner || (stackOf(madeBy) === stackOf(owner) && formerNames.includes(nameIn(madeBy)));
  const others = present.filter((each) => !isOurs(each));
  const groups = [...groupBy(others, ({ madeBy, component }) => `${madeBy} ${madeBy ? "" : component}`).values()];
  const unread = inventory.unread.map(({ kind, cause }): Found => ({
    severity: blueprint.common.adopt ? "error" : "warning",
    problem: `Who holds the objects of the kind ${kind} could not be checked: ${cause}.`,
    fix: "Repair its controller, with `adopt` off.",
  }));
  return [
    ...unread,
    ...inAnotherState(present, observed),
    ...underAnotherUrn(present.filter(isOurs), observed),
    ...groups.flatMap((group) => judge(group, observed)),
  ];
};

function judge(group: Present[], { blueprint, owner }: Observed): Found[] {
  const [{ madeBy, component }] = group;
  const objects = group.map(({ live }) => live);
  if (madeBy && owner && stackOf(madeBy) === stackOf(owner)) {
    const fix = `If you renamed it, pass \`aliases: [{ name: "${nameIn(madeBy)}" }]\`, or Pulumi would delete these objects. If both are meant to exist, give one to the other as a prerequisite.`;
    return [error(`${listIds(objects)} belong to another component of this stack, ${madeBy}.`, fix)];
  }
  for (const { object, live, component: user } of group.filter((each) => isCrd(each.object))) {
    const versions = versionsOf(live);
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
  if (madeBy) return [error(`${listIds(objects)} belong to ${madeBy}.`, `${takeOver} ${leave}`)];
  const { namespaces, topLevelSettings } = blueprint.catalog.shared;
  const fields = blueprint.catalog.specOf(component)?.settings.shape ?? {};
  const canExist = "existing" in fields && !topLevelSettings.includes(component);
  const advice = [
    ...(canExist
      ? [`If that program runs here, use it as it is with \`components.${component}: { existing: {} }\`.`]
      : []),
    ...(component === namespaces.id ? [namespaces.conflictAdvice] : []),
    "If nothing else manages them, set `adopt: true` to take them over. A destroy then deletes them.",
  ];
  return [error(`${component}: somebody else made ${listIds(objects)}${writersOf(objects)}.`, advice.join(" "))];
}

export function versionsOf(crd: Manifest): string[] {
  return crdVersionsOf(crd).map(({ name }) => name);
}

/** A component's class and parents are part of its URN. If they change, Pulumi writes each object and then deletes it. */
function underAnotherUrn(present: Present[], { rootType, state }: Observed): Found[] {
  const suspects = present.map(({ live }) => live).filter((live) => rootTypeOf(live) !== rootType);
  const held = suspects.flatMap((live) => {
    const other = state?.otherOwnerOf(live);
    return other ? [{ live, ...other }] : [];
  });
  return [...groupBy(held, ({ urn }) => urn).values()].map((group) => {
    const [{ urn, isSameClass }] = group;
    const fix = isSameClass
      ? `If you changed its parent, pass \`aliases: ["${urn}"]\`, or Pulumi would delete these objects.`
      : "Keep that component, or Pulumi would delete these objects. If both are meant to exist, give one to the other as a prerequisite.";
    return error(`${listIds(group.map(({ live }) => live))} belong to another component of this stack, ${urn}.`, fix);
  });
}

/**
 * Refuses objects that another Pulumi state of the same name has written. Those of a renamed or moved component are
 * left to the other checks, since that component may have got a new id.
 */
function inAnotherState(present: Present[], { blueprint, owner, rootType, stateId }: Observed): Found[] {
  const foreign = present
    .filter(({ madeBy, live }) => madeBy === owner && rootTypeOf(live) === rootType)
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
