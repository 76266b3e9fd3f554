import { compareText } from "../manifest";
import { jobImageOf } from "../verify/jobs";
import { type Command, CONFIG, JSON_FLAG, load, print, printJson, refuseEncrypted } from "./command";

export const images: Command = {
  usage: "[--config FILE] [--json]",
  summary: "List each image as `SOURCE TARGET`, for a mirroring tool.",
  options: { ...CONFIG, ...JSON_FLAG },
  run(flags) {
    const { blueprint } = load(flags.config);
    // A mirror must also hold the image that `verify` runs its jobs in.
    const job = jobImageOf(blueprint);
    const moves = [...blueprint.images.filter(({ source }) => source !== job.source), job].sort((left, right) =>
      compareText(left.source, right.source),
    );
    refuseEncrypted(moves);
    if (flags.json) printJson({ images: moves });
    else print(moves.map(({ source, target }) => `${source} ${target}`).join("\n"));
  },
};
