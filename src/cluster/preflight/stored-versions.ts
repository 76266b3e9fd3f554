import { isCrd } from "../../manifest";
import { ownerOf } from "../inventory";
import { error, type Rule } from "./check";
import { versionsOf } from "./ownership";

/** The API server refuses to drop a CRD's stored version, but by then the objects before it would be upgraded. */
export const storedVersions: Rule = ({ blueprint, objects, inventory }) => {
  return objects.filter(isCrd).flatMap((crd) => {
    const live = inventory.find(crd);
    const kept = versionsOf(crd);
    const dropped = (live?.status?.storedVersions ?? []).filter((name: string) => !kept.includes(name));
    if (!live || dropped.length === 0) return [];
    const common = versionsOf(live).find((name) => kept.includes(name));
    // The ownership check reports another program's CRD, and following the advice below would damage it.
    if (!ownerOf(live) && !(common && blueprint.common.adopt)) return [];
    const fix = common
      ? `Make ${common} its storage version, rewrite its objects, remove the old version from the CRD's \`status.storedVersions\`, and try again.`
      : "Go by way of a release whose CRD has both the old version and the new, and rewrite its objects there.";
    return [
      error(`The CRD ${crd.metadata.name} would lose ${dropped.join(", ")}, in which objects may be stored.`, fix),
    ];
  });
};
