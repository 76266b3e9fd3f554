import { type Command, CONFIG, JSON_FLAG, load, print, printJson } from "./command";

export const images: Command = {
  usage: "[--config FILE] [--json]",
  summary: "List each image as `SOURCE TARGET`, for a mirroring tool.",
  options: { ...CONFIG, ...JSON_FLAG },
  run(flags) {
    const moves = load(flags.config).blueprint.images;
    if (flags.json) printJson({ images: moves });
    else print(moves.map(({ source, target }) => `${source} ${target}`).join("\n"));
  },
};
