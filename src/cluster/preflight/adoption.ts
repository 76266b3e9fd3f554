import { conflictingField, idOf } from "../../manifest";
import { ownerOf, stackOf } from "../inventory";
import { error, type Rule } from "./check";

/** Pulumi adopts an object by creating it, so one whose immutable field differs would fail the run half way. */
export const adoption: Rule = ({ blueprint, objects, inventory, owner }) => {
  if (!blueprint.common.adopt) return [];
  const isOwn = (madeBy?: string): boolean =>
    madeBy !== undefined && (owner === undefined || stackOf(madeBy) === stackOf(owner));
  return objects.flatMap((object) => {
    const found = inventory.find(object);
    const field = found && !isOwn(ownerOf(found)) && conflictingField(object, found);
    const fix = "Adopt with the release and the settings that are installed, and change them afterwards.";
    return field ? [error(`${idOf(object)} cannot be adopted: its ${field} differs, and cannot change.`, fix)] : [];
  });
};
