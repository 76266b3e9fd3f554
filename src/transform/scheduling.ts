import { isDeepStrictEqual } from "node:util";
import type { Common } from "../config/common";
import { suggest } from "../errors";
import { append, formatPath, type Manifest, type V1Container, visitPodSources } from "../manifest";

type Scheduling = NonNullable<Common["scheduling"]>;

/** Places workloads, and leaves templates for users' pods alone. Returns a problem for each name that fits no container. */
export function applyScheduling(
  shipped: readonly Manifest[],
  usersOwn: readonly Manifest[],
  scheduling: Common["scheduling"],
): string[] {
  if (!scheduling) return [];
  const [upstreams, users] = [place(shipped, scheduling, false), place(usersOwn, scheduling, true)];
  return Object.entries(scheduling.resources ?? {}).flatMap(([name, amounts]) => {
    // A name that upstream has means upstream's workload, even if one of the user's is called the same.
    const found = upstreams.get(name) ?? users.get(name);
    if (!found) {
      const names = [...upstreams.keys(), ...users.keys()].filter((each) => each.includes("/") === name.includes("/"));
      return [`${formatPath(["scheduling", "resources", name])}: there is no such workload. ${suggest(name, names)}`];
    }
    for (const container of found) {
      for (const bound of (["requests", "limits"] as const).filter((each) => amounts[each])) {
        container.resources = {
          ...container.resources,
          [bound]: { ...container.resources?.[bound], ...amounts[bound] },
        };
      }
    }
    return [];
  });
}

/** Returns the containers, by the names that `resources` knows them by. */
function place(
  objects: readonly Manifest[],
  { nodeSelector, tolerations = [] }: Scheduling,
  areUsers: boolean,
): Map<string, V1Container[]> {
  const named = new Map<string, V1Container[]>();
  for (const object of objects.filter(({ kind }) => kind !== "ConfigMap")) {
    visitPodSources(object, ({ spec, containers, isWorkload }) => {
      if (!spec || !isWorkload) return;
      // Istio's CNI must run wherever a sidecar does.
      if (nodeSelector && object.kind !== "DaemonSet")
        spec.nodeSelector = { ...spec.nodeSelector, ...nodeSelector, ...(areUsers && spec.nodeSelector) };
      const present = spec.tolerations ?? [];
      const missing = tolerations.filter((each) => !present.some((other) => isDeepStrictEqual(each, other)));
      if (missing.length > 0) spec.tolerations = [...present, ...structuredClone(missing)];
      if (spec.containers?.[0]) append(named, object.metadata.name, spec.containers[0]);
      for (const container of containers) append(named, `${object.metadata.name}/${container.name}`, container);
    });
  }
  return named;
}
