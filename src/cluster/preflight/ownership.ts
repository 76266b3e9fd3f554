import type { Manifest } from "../../manifest/manifest";
import { groupBy, unique } from "../../manifest/walk";
import { ownerOf } from "../inventory";
import { type Check, error, listIds } from "./check";

const CAN_EXIST = ["certManager", "istio", "jobset", "trainer", "kuberay", "trainingOperator"];

function stackOf(owner: string): string {
  return owner.split("/").slice(0, 2).join("/");
}

function managersOf(objects: Manifest[]): string {
  const names = unique(objects.map(({ metadata }) => metadata.managedFields?.[0]?.manager).filter(Boolean));
  return names.length > 0 ? ` (written by ${names.slice(0, 3).join(", ")})` : "";
}

/** An older provider silently takes over an object that exists, and deletes it on destroy. A newer one fails half way. */
export const ownership: Check = async ({ blueprint, inventory, owner, formerNames = [] }) => {
  const present = blueprint.plan.steps.flatMap(({ object, component, external }) => {
    const live = external ? undefined : inventory.find(object);
    return live ? [{ component, live, holder: ownerOf(live) ?? "" }] : [];
  });
  const others = present.filter(({ holder }) => (owner === undefined ? holder === "" : holder !== owner));
  return [...groupBy(others, ({ holder, component }) => holder || component).values()].flatMap((group) => {
    const [{ holder, component }] = group;
    const objects = group.map(({ live }) => live);
    if (holder && stackOf(holder) === stackOf(owner!)) {
      const name = holder.split("/").slice(2).join("/");
      const fix = `If you renamed it, pass \`aliases: [{ name: "${name}" }]\`, or Pulumi would delete these objects. If both are meant to exist, give one to the other as a prerequisite.`;
      return formerNames.includes(name)
        ? []
        : [error(`${listIds(objects)} belong to another component of this stack, ${holder}.`, fix)];
    }
    if (blueprint.common.adopt) return [];
    if (holder)
      return [
        error(
          `${listIds(objects)} belong to ${holder}.`,
          "If that stack was renamed or its state is gone, set `adopt: true`.",
        ),
      ];
    const keep = CAN_EXIST.includes(component)
      ? `To use it as it is, set \`components.${component}: { existing: {} }\`. `
      : "";
    const reuse =
      component === "namespaces" ? "To leave a controller's namespace alone, set its `createNamespace` to false. " : "";
    return [
      error(
        `${component}: somebody else made ${listIds(objects)}${managersOf(objects)}.`,
        `${keep}${reuse}To take it over, set \`adopt: true\`.`,
      ),
    ];
  });
};
