import { coerce } from "semver";
import { ownSteps } from "../../blueprint/blueprint";
import { idOf, keyOf, type Manifest } from "../../manifest";
import { ownerOf } from "../inventory";
import { type Rule, warning } from "./check";

function versionOf(object: Manifest | undefined): ReturnType<typeof coerce> {
  return coerce(object?.metadata.labels?.["app.kubernetes.io/version"]);
}

/** Names the steps that a project asks of whoever upgrades it, and that the library cannot take for them. */
export const upgrades: Rule = ({ blueprint, objects, inventory }) => {
  const skips = ownSteps(blueprint).flatMap((step) => {
    const guide = blueprint.catalog.workloadOf(step)?.upgradeGuide;
    const [from, to] = [versionOf(inventory.find(step.object)), versionOf(step.object)];
    if (!guide || !from || !to || (from.major === to.major && Math.abs(to.minor - from.minor) <= 1)) return [];
    const problem = `${idOf(step.object)} goes from ${from} to ${to}, and its makers support one minor version at a time.`;
    return [
      warning(problem, `Go by way of the releases between, or try this on a copy of the cluster first: ${guide}`),
    ];
  });
  const kept = new Set(objects.map(keyOf));
  const departures = blueprint.catalog.specs
    .flatMap(({ preflight }) => preflight?.upgradeSteps ?? [])
    .filter(({ without }) => {
      const live = inventory.find(without);
      return live && ownerOf(live) && !kept.has(keyOf(without));
    });
  return [...skips, ...departures.map(({ problem, fix }) => warning(problem, fix))];
};
