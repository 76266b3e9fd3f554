// What components' lists of advisories share.
import type { Program } from "../../blueprint/advisories/model";
import { findObject, isLongRunning, type Manifest, podSpecOf, type V1Container } from "../../manifest";

/** Finds a program as the first container of the workloads of these names. */
export function runBy(...names: string[]): NonNullable<Program["imageIn"]> {
  return (object) =>
    isLongRunning(object) && names.includes(object.metadata.name) ? podSpecOf(object).containers[0]?.image : undefined;
}

/** Whether a container of a workload finds these files, as they are given, in a ConfigMap that is mounted at `folder`. */
export function hasFiles(
  objects: readonly Manifest[],
  workload: Manifest,
  { volumeMounts = [] }: V1Container,
  folder: string,
  files: Readonly<Record<string, string>>,
): boolean {
  const mount = volumeMounts.find(({ mountPath }) => mountPath === folder);
  const name = podSpecOf(workload).volumes?.find((volume) => volume.name === mount?.name)?.configMap?.name;
  const data = name === undefined ? undefined : findObject(objects, "ConfigMap", name)?.data;
  return Object.entries(files).every(([file, text]) => data?.[file] === text);
}
