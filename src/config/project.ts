// Where Pulumi finds a project's config.
import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isPlainObject, type Loose } from "../manifest";
import { readMap } from "./yaml-map";

export interface Project {
  /** The project's own file. */
  readonly file: string;
  /** Where its program runs, and so where the paths in its config start. */
  readonly folder: string;
  /** Where its stacks' files are. */
  readonly stackFolder: string;
  /** What it gives every stack that does not set the same key. */
  readonly config: Record<string, unknown>;
}

const ENDINGS = ["yaml", "yml", "json"];

function firstOf(stem: string): string | undefined {
  return ENDINGS.map((ending) => `${stem}.${ending}`).find(existsSync);
}

function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
}

/** The project of this folder, or of the nearest one above it. */
export function projectAbove(start: string): Project | undefined {
  const folder = resolve(start);
  const file = firstOf(join(folder, "Pulumi"));
  if (!file) return dirname(folder) === folder ? undefined : projectAbove(dirname(folder));
  const { name, main = ".", config: given, stackConfigDir }: Loose = readMap(file, true);
  // Pulumi still takes a text under `config` for the folder of the stacks' files.
  const [config, stacks = stackConfigDir ?? "."] = typeof given === "string" ? [{}, given] : [given];
  const program = resolve(folder, main);
  const entries = Object.entries<Loose>(config ?? {}).flatMap(([key, entry]) => {
    const value = isPlainObject(entry) ? (entry.value ?? entry.default) : entry;
    return value === undefined ? [] : [[key.includes(":") ? key : `${name}:${key}`, value]];
  });
  return {
    file,
    folder: [program, dirname(program)].find(isFolder) ?? folder,
    stackFolder: resolve(folder, stacks),
    config: Object.fromEntries(entries),
  };
}

export function stackFileOf(stack: string, project: Project | undefined): string | undefined {
  return firstOf(join(project?.stackFolder ?? ".", `Pulumi.${stack}`));
}

export function stackFilesIn(folder: string): string[] {
  const names = isFolder(folder) ? readdirSync(folder) : [];
  return names.filter((name) => /^Pulumi\..+\.(ya?ml|json)$/.test(name)).map((name) => join(folder, name));
}
