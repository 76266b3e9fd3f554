import { isDefinition, type Loose } from "../../manifest/manifest";
import { type Check, error } from "./check";

/** The API server refuses such a change, but only after the objects before it have been upgraded. */
export const storedVersions: Check = async ({ cluster, objects, inventory }) => {
  const findings = objects
    .filter((object) => isDefinition(object) && inventory.find(object))
    .map(async (definition) => {
      const stored: string[] = (await cluster.get(definition))?.status?.storedVersions ?? [];
      const dropped = stored.filter(
        (name) => !definition.spec.versions.some((version: Loose) => version.name === name),
      );
      const fix =
        "Rewrite its objects in a version that stays, remove the old one from the CRD's `status.storedVersions`, and try again.";
      return dropped.length > 0
        ? [
            error(
              `The CRD ${definition.metadata.name} would lose ${dropped.join(", ")}, in which objects may be stored.`,
              fix,
            ),
          ]
        : [];
    });
  return (await Promise.all(findings)).flat();
};
