import { isCrd } from "../../manifest/manifest";
import { ownerOf } from "../inventory";
import { type Check, error } from "./check";
import { versionsOf } from "./ownership";

/** The API server refuses such a change, but only after the objects before it have been upgraded. */
export const storedVersions: Check = async ({ cluster, blueprint, objects, inventory }) => {
  const findings = objects
    .filter((object) => isCrd(object) && inventory.find(object))
    .map(async (crd) => {
      const live = await cluster.get(crd);
      const kept = versionsOf(crd);
      const dropped = (live?.status?.storedVersions ?? []).filter((name: string) => !kept.includes(name));
      if (!live || dropped.length === 0) return [];
      const common = versionsOf(live).find((name) => kept.includes(name));
      // Another program's CRD is refused for being that, and advice on its versions would damage it.
      if (!ownerOf(live) && !(common && blueprint.common.adopt)) return [];
      const fix = common
        ? `Make ${common} its storage version, rewrite its objects, remove the old version from the CRD's \`status.storedVersions\`, and try again.`
        : "Go by way of a release whose CRD has both the old version and the new, and rewrite its objects there.";
      return [
        error(`The CRD ${crd.metadata.name} would lose ${dropped.join(", ")}, in which objects may be stored.`, fix),
      ];
    });
  return (await Promise.all(findings)).flat();
};
