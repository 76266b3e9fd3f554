import type { ParseArgsConfig } from "node:util";
import type { Blueprint } from "../blueprint/blueprint";
import { ApiError, Cluster } from "../cluster/cluster";
import { connect, NoAnswer } from "../cluster/connection";
import { composePlatform } from "../components/kubeflow/blueprint";
import type { Binding } from "../config/check";
import { readConfigFiles } from "../config/file";
import { KubeflowError, messageOf } from "../errors";
import { placeholdersIn } from "../manifest";

export type Flags = Record<string, string | string[] | boolean | undefined>;

export class UsageError extends Error {}

export interface Command {
  /** What follows the command's name, and one sentence. */
  usage: string;
  summary: string;
  options: ParseArgsConfig["options"];
  /** The least and the most. */
  positionals?: [number, number];
  /** Returns the exit status, or nothing for success. */
  run(flags: Flags, positionals: string[]): Promise<number | void> | number | void;
}

export const CONFIG = { config: { type: "string", multiple: true } } as const;
export const JSON_FLAG = { json: { type: "boolean" } } as const;
export const CLUSTER_FLAGS = { kubeconfig: { type: "string" }, context: { type: "string" } } as const;

export interface Loaded {
  blueprint: Blueprint;
  bindings: ReadonlyMap<string, Binding>;
}

/** With no file, the defaults: the whole platform. */
export function load(given: Flags[string]): Loaded {
  const files = [given ?? []].flat().map(String);
  return composePlatform(readConfigFiles(files), files.join(" with ") || "The default configuration");
}

export function warn(...warnings: readonly string[]): void {
  for (const warning of warnings) console.error(`warning: ${warning}`);
}

export function print(text: string): void {
  process.stdout.write(text.endsWith("\n") ? text : `${text}\n`);
}

export function printJson(data: unknown): void {
  print(JSON.stringify(data, null, 2));
}

export function table(rows: readonly (readonly string[])[]): string {
  const widths = rows[0]?.map((_, at) => Math.max(...rows.map((row) => row[at].length))) ?? [];
  return rows
    .map((row) =>
      row
        .map((cell, at) => cell.padEnd(widths[at]))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}

/** Runs `use` on the cluster that the flags name, or else the config, or else kubectl's. */
export async function withCluster<T>(
  { blueprint, bindings }: Loaded,
  flags: Flags,
  use: (cluster: Cluster) => Promise<T>,
): Promise<T> {
  const [reference] = placeholdersIn(blueprint.common.kubeconfig ?? "");
  const kubeconfig = flags.kubeconfig ?? (reference && bindings.get(reference.name)?.value);
  if (kubeconfig !== undefined && typeof kubeconfig !== "string") {
    throw new KubeflowError(
      "kubeconfig: is encrypted in this file, and only Pulumi can read it.",
      "Pass --kubeconfig FILE.",
    );
  }
  const connection = await connect({ kubeconfig, context: flags.context as string | undefined });
  try {
    return await use(new Cluster(connection, blueprint.plan.index.kinds));
  } catch (error) {
    if (!(error instanceof NoAnswer || error instanceof ApiError)) throw error;
    throw new KubeflowError(
      `The cluster at ${connection.server} cannot be read: ${messageOf(error)}`,
      "Check --kubeconfig and --context.",
    );
  }
}
