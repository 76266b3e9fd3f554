import type { Blueprint } from "../../blueprint/blueprint";
import type { Cluster } from "../../cluster/cluster";
import { type IntegrationCondition, observeIntegrations, watchedIn } from "./integrations";

/** Kueue's part of the `status` command. The table's first row is its heading. */
export async function integrationStatus(
  cluster: Cluster,
  blueprint: Blueprint,
): Promise<{ integrations: Record<string, IntegrationCondition>; table: string[][] }> {
  const watched = watchedIn(blueprint);
  const integrations = watched ? (await observeIntegrations(cluster, watched)).conditions : {};
  const rows = Object.entries(integrations).map(([name, each]) => [
    name,
    String(each.status),
    each.reason,
    each.missingCrds.join(", "),
  ]);
  return { integrations, table: [["INTEGRATION", "STATUS", "REASON", "MISSING CRDS"], ...rows] };
}
