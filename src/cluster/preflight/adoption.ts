import { idOf } from "../../manifest";
import { liveConflict } from "../conflict";
import { ownerOf, stackOf } from "../inventory";
import { type Check, error } from "./check";

/** Pulumi adopts an object by creating it, so one whose immutable field differs would fail the run half way. */
export const adoption: Check = async ({ blueprint, objects, inventory, owner }) => {
  if (!blueprint.common.adopt) return [];
  const isOwn = (holder?: string): boolean =>
    holder !== undefined && (owner === undefined || stackOf(holder) === stackOf(owner));
  const findings = objects.map(async (object) => {
    const found = inventory.find(object);
    const field = found && !isOwn(ownerOf(found)) && (await liveConflict(inventory, object));
    const fix = "Adopt with the release and the settings that are installed, and change them afterwards.";
    return field ? [error(`${idOf(object)} cannot be adopted: its ${field} differs, and cannot change.`, fix)] : [];
  });
  return (await Promise.all(findings)).flat();
};
