import { resolve } from "node:path";
import { changesBetween } from "../report/changes";
import { toMarkdown } from "../report/markdown";
import { type Command, CONFIG, JSON_FLAG, load, type Loaded, print, printJson, UsageError } from "./command";

/** A lock or an overlay that both sides name must be read from each side's own checkout, or its change is missed. */
function loadFrom(folder: string, file: string): Loaded {
  const [home, path] = [process.cwd(), resolve(file)];
  process.chdir(folder);
  try {
    return load(path);
  } finally {
    process.chdir(home);
  }
}

export const diff: Command = {
  usage: "BASE (HEAD | --config HEAD) [--base-dir DIR] [--json]",
  summary:
    "Compare two configurations, with no cluster or credentials, as Markdown. Paths in BASE start from --base-dir.",
  options: { ...CONFIG, ...JSON_FLAG, "base-dir": { type: "string", default: "." } },
  positionals: [1, 2],
  run(flags, [base, head]) {
    if ((head === undefined) === (flags.config === undefined))
      throw new UsageError("Give the new configuration once: as the second file, or as --config.");
    const changes = changesBetween(loadFrom(String(flags["base-dir"]), base), load(head ?? flags.config));
    if (flags.json) printJson({ changes });
    else print(toMarkdown(changes));
  },
};
