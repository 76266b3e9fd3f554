import { isDefinition } from "../../manifest/manifest";
import { instancesOf, isUsers } from "../users-objects";
import { type Check, listIds } from "./check";

/** A destroy runs no program, so the run that turns `protectData` off is the last that can name what it will hang on. */
export const blockers: Check = async ({ cluster, blueprint, objects, inventory }) => {
  if (blueprint.common.protectData) return [];
  const definitions = objects.filter((object) => isDefinition(object) && inventory.find(object));
  // A kind that cannot be listed, because its controller is down, must not block the run that repairs it.
  const instances = await Promise.all(definitions.map((each) => instancesOf(cluster, each).catch(() => [])));
  const held = instances.flat().filter((each) => isUsers(each) && each.metadata.finalizers?.length);
  if (held.length === 0) return [];
  return [
    {
      severity: "warning",
      problem: `A destroy would remove the controllers and then time out on the finalizers of ${listIds(held, 20)}.`,
      fix: "If you mean to destroy, delete those first. `pulumi-kubeflow status` lists all that it would take.",
    },
  ];
};
