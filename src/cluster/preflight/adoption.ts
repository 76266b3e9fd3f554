import { idOf } from "../../manifest/identity";
import { conflictingField, immutableFieldsOf } from "../../manifest/immutable";
import { ownerOf } from "../inventory";
import { type Check, error } from "./check";

/** To Pulumi an adoption is a create, so it would not replace such an object, and would fail on it half way. */
export const adoption: Check = async ({ cluster, blueprint, objects, inventory }) => {
  if (!blueprint.common.adopt) return [];
  const findings = objects.map(async (object) => {
    const found = inventory.find(object);
    const live = found && !ownerOf(found) && immutableFieldsOf(object).length > 0 && (await cluster.get(object));
    const field = live && conflictingField(object, live);
    const fix = "Adopt with the release and the settings that are installed, and change them afterwards.";
    return field ? [error(`${idOf(object)} cannot be adopted: its ${field} differs, and cannot change.`, fix)] : [];
  });
  return (await Promise.all(findings)).flat();
};
