import { isCrd } from "../../manifest";
import { ownerOf } from "../inventory";
import { declaredInstancesOf } from "../users-objects";
import { type Check, listIds, warning } from "./check";

/** `pulumi destroy` runs no program, so finalizers that would block it are reported when `protectData` is turned off. */
export const blockers: Check = async ({ cluster, blueprint, objects, inventory }) => {
  if (blueprint.common.protectData) return [];
  const crds = objects.filter((object) => isCrd(object) && inventory.find(object));
  const lists = await Promise.allSettled(crds.map((each) => declaredInstancesOf(cluster, each, blueprint.catalog)));
  const held = lists
    .flatMap((list) => (list.status === "fulfilled" ? list.value : []))
    .filter((each) => !ownerOf(each) && each.metadata.finalizers?.length);
  // This check only ever warns, so a kind that cannot be listed does not block the run that repairs its controller.
  const unread = lists.flatMap((list, at) =>
    list.status === "rejected"
      ? [`Whether ${crds[at].metadata.name} would hold up a destroy is not known: ${list.reason.message}`]
      : [],
  );
  const fix = "If you mean to destroy, delete those first. `pulumi-kubeflow status` lists all that it would take.";
  const hang = `A destroy would remove the controllers and then time out on the finalizers of ${listIds(held, 20)}.`;
  return [...(held.length > 0 ? [hang] : []), ...unread].map((problem) => warning(problem, fix));
};
