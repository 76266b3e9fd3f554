import type { Common } from "../config/common-schema";
import { suggest } from "../errors";
import type { Loose, Manifest } from "../manifest/manifest";
import { containersOf, podTemplateOf } from "../manifest/pods";
import { formatPath } from "../manifest/walk";

/** Returns a problem for each entry of `resources` that names no container. */
export function applyScheduling(objects: readonly Manifest[], scheduling: Common["scheduling"]): string[] {
  if (!scheduling) return [];
  const { nodeSelector, tolerations, resources = {} } = scheduling;
  const containers = new Map<string, Loose[]>();
  for (const object of objects) {
    const spec = podTemplateOf(object)?.spec;
    if (!spec) continue;
    // Istio's CNI must run wherever a sidecar does.
    if (nodeSelector && object.kind !== "DaemonSet") spec.nodeSelector = { ...spec.nodeSelector, ...nodeSelector };
    if (tolerations?.length) spec.tolerations = [...(spec.tolerations ?? []), ...structuredClone(tolerations)];
    const add = (name: string, container: Loose): unknown =>
      containers.set(name, [...(containers.get(name) ?? []), container]);
    add(object.metadata.name, spec.containers[0]);
    for (const container of containersOf(spec)) add(`${object.metadata.name}/${container.name}`, container);
  }
  return Object.entries(resources).flatMap(([name, amounts]) => {
    const found = containers.get(name);
    if (!found) {
      const names = [...containers.keys()].filter((each) => each.includes("/") === name.includes("/"));
      return [`${formatPath(["scheduling", "resources", name])}: there is no such workload. ${suggest(name, names)}`];
    }
    for (const container of found) {
      for (const [bound, given] of Object.entries(amounts)) {
        container.resources = { ...container.resources, [bound]: { ...container.resources?.[bound], ...given } };
      }
    }
    return [];
  });
}

export function applyStorageClass(objects: readonly Manifest[], className: string | undefined): void {
  if (!className) return;
  for (const object of objects) {
    const claims =
      object.kind === "PersistentVolumeClaim"
        ? [object]
        : object.kind === "StatefulSet" && object.spec.volumeClaimTemplates;
    for (const claim of claims || []) claim.spec.storageClassName ??= className;
  }
}
