import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { relative, resolve } from "node:path";
import type { ParseArgsConfig } from "node:util";
import type { Blueprint } from "../blueprint/blueprint";
import { ApiError, Cluster } from "../cluster/cluster";
import { connect, NoAnswer } from "../cluster/connection";
import type { Address } from "../cluster/kubeconfig";
import { composePlatform } from "../components/kubeflow/blueprint";
import type { Binding } from "../config/check";
import type { Common } from "../config/common";
import { readProviderConfig, readSettings, stackFilesOf } from "../config/file";
import { type Project, projectAbove } from "../config/project";
import { KubeflowError, messageOf } from "../errors";
import { placeholdersIn } from "../manifest";
import { DEFAULT_RELEASE, lockFor, namesRelease } from "../releases";
import { teach } from "../report/credentials";
import type { Lock } from "../source/lock";
import { note, redactor, warn } from "./output";

export { note, print, printExactly, printJson, warn } from "./output";

export type Flags = Record<string, string | string[] | boolean | undefined>;

export class UsageError extends Error {}

export interface Command {
  /** What follows the command's name, and one sentence. */
  usage: string;
  summary: string;
  options: ParseArgsConfig["options"];
  /** The least and the most arguments that it takes. */
  positionals?: [number, number];
  /** Returns the exit status, or nothing for success. */
  run(flags: Flags, positionals: string[]): Promise<number | void> | number | void;
}

export const CONFIG = { config: { type: "string", multiple: true } } as const;
export const JSON_FLAG = { json: { type: "boolean" } } as const;
export const CLUSTER_FLAGS = { kubeconfig: { type: "string" }, context: { type: "string" } } as const;

export interface Loaded {
  files: readonly string[];
  /** Where the paths in them start. */
  folder: string;
  blueprint: Blueprint;
  bindings: ReadonlyMap<string, Binding>;
}

export function filesOf(given: Flags[string]): string[] {
  return [given ?? []].flat().map(String);
}

/** With no file given and none in the project, the defaults: the whole platform. `lockOf` may choose another release. */
export function load(given: Flags[string], lockOf?: (common: Common) => Lock | undefined): Loaded {
  const project = given === undefined ? projectAbove(".") : undefined;
  const files = given === undefined ? projectsOwn(project) : filesOf(given);
  const subject = files.join(" with ") || "The default configuration";
  const { args, isOfStack } = readSettings(files);
  const ownLock = (common: Common): Lock => {
    if (isOfStack && !namesRelease(common))
      warn(
        `${subject} names no release, so this is for Kubeflow ${DEFAULT_RELEASE}. If the stack runs another, set \`kubeflow:release\` to it.`,
      );
    return lockFor(common);
  };
  const folder = project?.folder ?? ".";
  const composed = inFolder(folder, () =>
    composePlatform(args, subject, (common) => lockOf?.(common) ?? ownLock(common)),
  );
  teach(redactor, composed);
  return { ...composed, files, folder, blueprint: readingFrom(folder, composed.blueprint) };
}

/** A copy of a blueprint reads the user's overlays again. */
function readingFrom(folder: string, blueprint: Blueprint): Blueprint {
  return {
    ...blueprint,
    copy: (live) =>
      readingFrom(
        folder,
        inFolder(folder, () => blueprint.copy(live)),
      ),
  };
}

/** Paths in a config start from the current folder. */
export function inFolder<T>(folder: string, read: () => T): T {
  const home = process.cwd();
  process.chdir(folder);
  try {
    return read();
  } finally {
    process.chdir(home);
  }
}

/** In a Pulumi project, the defaults would describe a platform and a cluster that are not the stack's. */
function projectsOwn(project: Project | undefined): string[] {
  const files = stackFilesOf(project).map((file) => relative(".", file));
  if (files.length > 1) throw new UsageError(`This project has ${files.join(" and ")}. Choose one with --config.`);
  if (project ?? files[0])
    note(files[0] ? `Reading ${files[0]}.` : "No stack's file has settings, so these are the defaults.");
  return files;
}

/** Throws if what a command is about to use holds a value that only Pulumi can decrypt. A checksum of one is harmless. */
export function refuseEncrypted(used: unknown): void {
  const hidden = placeholdersIn(JSON.stringify(used)).find(({ filters }) => !filters.includes("sha256"));
  if (!hidden) return;
  throw new KubeflowError(
    `${hidden.name}: is encrypted in this file, and only Pulumi can read it.`,
    "Pass a copy of the config that has it as plain text.",
  );
}

export function libraryVersion(): string {
  return createRequire(__filename)("../../package.json").version;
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

/** The cluster that the flags name, or else the one that `pulumi up` would use with this config. */
function addressOf({ blueprint, bindings, files, folder }: Loaded, flags: Flags): Address {
  const [reference] = placeholdersIn(blueprint.common.kubeconfig ?? "");
  const ofStack = reference ? { kubeconfig: bindings.get(reference.name)?.value } : readProviderConfig(files);
  const setting = (name: keyof Address): string | undefined => {
    const value = flags[name] ?? (name === "cluster" && flags.context ? undefined : Reflect.get(ofStack, name));
    if (value === undefined || typeof value === "string") return value;
    throw new KubeflowError(
      `${reference ? "" : "kubernetes:"}${name}: is encrypted in this file, and only Pulumi can read it.`,
      name === "kubeconfig" ? "Pass --kubeconfig FILE." : "Pass --context NAME.",
    );
  };
  const given = setting("kubeconfig");
  const kubeconfig = given && !flags.kubeconfig && existsSync(resolve(folder, given)) ? resolve(folder, given) : given;
  return { kubeconfig, context: setting("context"), cluster: setting("cluster") };
}

/** Runs `use` on the stack's cluster. */
export async function withCluster<T>(loaded: Loaded, flags: Flags, use: (cluster: Cluster) => Promise<T>): Promise<T> {
  const connection = await connect(addressOf(loaded, flags));
  note(`Using the cluster at ${connection.server}.`);
  try {
    return await use(new Cluster(connection, loaded.blueprint.plan.index.kinds, redactor));
  } catch (error) {
    if (!(error instanceof NoAnswer || error instanceof ApiError)) throw error;
    throw new KubeflowError(
      `The cluster at ${connection.server} cannot be read: ${messageOf(error)}`,
      "Check --kubeconfig and --context.",
    );
  }
}
