import type { Blueprint } from "../blueprint/blueprint";
import { keepClaimsInPlace } from "../blueprint/moves";
import { ApiError, type Cluster } from "../cluster/cluster";
import { dataOf, type Held } from "../cluster/data";
import { type AtRisk, healthOf, usersObjectsAtRisk } from "../cluster/health";
import { integrationStatus } from "../components/kueue/status";
import { gatherBundle } from "../report/bundle";
import { writeBundle } from "./bundle";
import {
  CLUSTER_FLAGS,
  type Command,
  CONFIG,
  JSON_FLAG,
  libraryVersion,
  load,
  note,
  print,
  printJson,
  table,
  withCluster,
} from "./command";

const MOST_PROBLEMS = 5;

export const status: Command = {
  usage: "[--config FILE] [--kubeconfig FILE] [--context NAME] [--bundle FILE] [--json]",
  summary:
    "Show each component's health, Kueue's integrations, what holds data, and what a destroy would take. --bundle also gathers what a bug report needs. Exits 1 if a component is unwell.",
  options: { ...CONFIG, ...JSON_FLAG, ...CLUSTER_FLAGS, bundle: { type: "string" } },
  async run(flags) {
    const loaded = load(flags.config);
    const { components, queues, data, usersObjects, unlisted } = await withCluster(loaded, flags, async (cluster) => {
      const { blueprint } = await keepClaimsInPlace(loaded.blueprint, (claim) => cluster.get(claim));
      const found = {
        components: await healthOf(cluster, blueprint),
        queues: await integrationStatus(cluster, blueprint),
        ...(await atRisk(cluster, blueprint)),
      };
      if (flags.bundle) {
        const about = { library: libraryVersion(), node: process.version };
        const health = { components: found.components, integrations: found.queues.integrations };
        await writeBundle(String(flags.bundle), await gatherBundle(cluster, blueprint, about, health));
        note(`Wrote ${flags.bundle}. Credentials have been taken out, but it names hosts and users.`);
      }
      return found;
    });
    const healthy = components.every((component) => component.healthy) && !unlisted;
    const section = (heading: string[], rows: string[][]): string[] =>
      rows.length > 0 ? [table([heading, ...rows])] : [];
    const shown = (problems: string[]): string[] => [
      ...problems.slice(0, MOST_PROBLEMS),
      ...(problems.length > MOST_PROBLEMS ? [`and ${problems.length - MOST_PROBLEMS} more`] : []),
    ];
    const sections = [
      ...section(
        ["COMPONENT", "HEALTH", ""],
        components.flatMap(({ name, problems }) =>
          problems.length === 0
            ? [[name, "healthy", ""]]
            : shown(problems).map((problem, at) => (at === 0 ? [name, "unwell", problem] : ["", "", problem])),
        ),
      ),
      ...section(queues.table[0], queues.table.slice(1)),
      ...section(
        ["TO BACK UP", "HOLDS", "VOLUME", "SIZE"],
        (data ?? []).map(({ id, holds, volume = "", size = "" }) => [id, holds, volume, size]),
      ),
      ...section(
        ["A DESTROY WOULD TAKE", "WITH", "AND WAIT FOR"],
        (usersObjects ?? []).map((each) => [each.id, each.with, each.finalizers.join(", ")]),
      ),
      ...(unlisted ? [`What holds data and what a destroy would take are not known: ${unlisted}`] : []),
    ];
    if (flags.json) printJson({ healthy, components, integrations: queues.integrations, data, usersObjects, unlisted });
    else print(sections.join("\n\n"));
    return healthy ? 0 : 1;
  },
};

/** A kind whose controller is down cannot be listed, and that is when the rest of the status is needed most. */
async function atRisk(
  cluster: Cluster,
  blueprint: Blueprint,
): Promise<{ data?: Held[]; usersObjects?: AtRisk[]; unlisted?: string }> {
  try {
    return { data: await dataOf(cluster, blueprint), usersObjects: await usersObjectsAtRisk(cluster, blueprint) };
  } catch (error) {
    if (error instanceof ApiError) return { unlisted: error.message };
    throw error;
  }
}
