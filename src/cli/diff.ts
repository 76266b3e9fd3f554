import { KubeflowError } from "../errors";
import { changesBetween } from "../report/changes";
import { toMarkdown } from "../report/markdown";
import { type Command, CONFIG, JSON_FLAG, load, print, printJson } from "./command";

export const diff: Command = {
  usage: "BASE (HEAD | --config HEAD) [--json]",
  summary: "Compare two configurations, with no cluster or credentials, as Markdown for a pull request.",
  options: { ...CONFIG, ...JSON_FLAG },
  positionals: [1, 2],
  run(flags, [base, head]) {
    if ((head === undefined) === (flags.config === undefined)) throw new KubeflowError("Give the new configuration once: as the second file, or as --config.");
    const changes = changesBetween(load(base), load(head ?? flags.config));
    if (flags.json) printJson({ changes });
    else print(toMarkdown(changes));
  },
};
