import { type Blueprint, ownSteps } from "../../blueprint/blueprint";
import { programVersionOf, skipsVersions } from "../../blueprint/upgrade-steps";
import { groupBy, isLongRunning, unique } from "../../manifest";

export interface VersionChange {
  /** A component, or `<component>/<workload>` for a program in it that has versions of its own. */
  name: string;
  /** Absent if it is off. */
  from?: string;
  to?: string;
  skipsVersions: boolean;
}

/** A component's version is the one that most of its workloads have. */
function versionsIn(blueprint: Blueprint): Map<string, string> {
  const workloads = ownSteps(blueprint)
    .filter(({ object }) => isLongRunning(object))
    .map(({ component, object }) => ({ component, object, version: programVersionOf(object) ?? "unknown" }));
  const versions = new Map<string, string>();
  for (const [component, members] of groupBy(workloads, (each) => each.component)) {
    const [[{ version: usual }]] = [...groupBy(members, ({ version }) => version).values()].sort(
      (left, right) => right.length - left.length,
    );
    versions.set(component, usual);
    for (const { object, version } of members) versions.set(`${component}/${object.metadata.name}`, version);
  }
  return versions;
}

/** Those that skip versions come first. */
export function versionChanges(base: Blueprint, head: Blueprint): VersionChange[] {
  const [old, next] = [versionsIn(base), versionsIn(head)];
  const changes = unique([...next.keys(), ...old.keys()]).flatMap((name): VersionChange[] => {
    const [from, to] = [old.get(name), next.get(name)];
    const [component, workload] = name.split(/\/(?=[^/]*$)/);
    const isWorkload = workload !== undefined && (old.has(component) || next.has(component));
    const goesAlong = !from || !to || (from === old.get(component) && to === next.get(component));
    return from === to || (isWorkload && goesAlong) ? [] : [{ name, from, to, skipsVersions: skipsVersions(from, to) }];
  });
  return changes.sort((left, right) => Number(right.skipsVersions) - Number(left.skipsVersions));
}
