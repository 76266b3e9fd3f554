import { resolve } from "node:path";
import { readProviderConfig } from "../config/file";
import { diffOf } from "../report/diff";
import type { Side } from "../report/diff/changes";
import { toMarkdown } from "../report/diff/markdown";
import { type Command, CONFIG, filesOf, inFolder, JSON_FLAG, load, printExactly, UsageError } from "./command";

function sideOf(files: string[]): Side {
  return { ...load(files), provider: readProviderConfig(files) };
}

/** A lock or an overlay that both sides name must be read from each side's own checkout, or its change is missed. */
function loadFrom(folder: string, file: string): Side {
  const path = resolve(file);
  return inFolder(folder, () => sideOf([path]));
}

export const diff: Command = {
  usage: "BASE (HEAD | --config HEAD) [--base-dir DIR] [--full] [--json]",
  summary:
    "Compare two configurations, with no cluster or credentials, as Markdown that fits a comment unless it is --full. Paths in BASE start from --base-dir.",
  options: { ...CONFIG, ...JSON_FLAG, full: { type: "boolean" }, "base-dir": { type: "string", default: "." } },
  positionals: [1, 2],
  run(flags, [base, head]) {
    if ((head === undefined) === (flags.config === undefined))
      throw new UsageError("Give the new configuration once: as the second file, or as --config.");
    const found = diffOf(loadFrom(String(flags["base-dir"]), base), sideOf(filesOf(head ?? flags.config)));
    if (flags.json) printExactly(found);
    else printExactly(toMarkdown(found, Boolean(flags.full)));
  },
};
