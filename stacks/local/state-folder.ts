import { existsSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
// The library's own connection reads a kubeconfig and the proxy settings as the install will.
import { Cluster, core } from "../../dist/cluster/cluster";
import { connect } from "../../dist/cluster/connection";

/** The UID of each namespace, by its name. */
export type Namespaces = ReadonlyMap<string, string>;

export async function namespacesIn(kubeconfig: string): Promise<Namespaces> {
  const namespaces = await new Cluster(await connect({ kubeconfig })).listMetadata(core("Namespace"));
  return new Map(namespaces.map(({ metadata }) => [metadata.name, String(metadata.uid)]));
}

/** A cluster has no identifier of its own, and `kube-system` is the one object that lives exactly as long as it does. */
export function clusterIdOf(namespaces: Namespaces): string {
  const uid = namespaces.get("kube-system");
  if (!uid) throw new Error("--kubeconfig: its server has no namespace kube-system, so it is not a cluster's.");
  return uid;
}

/** The folder under `root` for a cluster's state. One that is named otherwise, and records this cluster, is renamed. */
export function stateFolderOf(root: string, namespaces: Namespaces): string {
  const folder = join(root, clusterIdOf(namespaces));
  const recordsCluster = (name: string): boolean => {
    const stacks = join(root, name, ".pulumi/stacks/kubeflow");
    return filesIn(stacks)
      .filter((file) => file.endsWith(".json"))
      .map((file) => readFileSync(join(stacks, file), "utf8"))
      .some((state) => [...namespaces.values()].some((uid) => state.includes(uid)));
  };
  const former = existsSync(folder) ? undefined : filesIn(root).find(recordsCluster);
  if (former) renameSync(join(root, former), folder);
  return folder;
}

function filesIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder) : [];
}
