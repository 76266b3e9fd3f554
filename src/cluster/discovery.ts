import type { Manifest } from "../manifest";
import type { Cluster } from "./cluster";
import { notYet, OK, type Verdict } from "./poll";

async function unlistedVersionOf(cluster: Cluster, { spec }: Manifest): Promise<string | undefined> {
  for (const { name, served } of spec.versions) {
    if (!served) continue;
    const resources: { name: string }[] = (await cluster.read(`/apis/${spec.group}/${name}`))?.resources ?? [];
    if (!resources.some((resource) => resource.name === spec.names.plural)) return `${spec.group}/${name}`;
  }
  return undefined;
}

/** A controller finds its kinds by discovery, and exits if one is missing. A busy API server lists a kind well after it is established. */
export async function judgeDiscovery(cluster: Cluster, crd: Manifest): Promise<Verdict> {
  if (!(await unlistedVersionOf(cluster, crd))) return OK;
  // A run with `--target` may have left an older CRD in place, and only what that one serves will ever be listed.
  const live = await cluster.get(crd);
  const unlisted = live && (await unlistedVersionOf(cluster, live));
  return unlisted ? notYet(`the API server's discovery does not list it in ${unlisted}`) : OK;
}
