import { STEPS } from "../components";
import { toCycloneDx } from "../report/cyclonedx";
import { imagesOf } from "../report/images";
import { imagesOfSteps } from "../verify/jobs";
import {
  type Command,
  CONFIG,
  JSON_FLAG,
  libraryVersion,
  load,
  printExactly,
  refuseEncrypted,
  UsageError,
} from "./command";

export const images: Command = {
  usage: "[--config FILE] [--json | --format cyclonedx]",
  summary: "List each image as `SOURCE TARGET`, for a mirroring tool, or as a bill of materials.",
  options: { ...CONFIG, ...JSON_FLAG, format: { type: "string" } },
  run(flags) {
    if (flags.format !== undefined && flags.format !== "cyclonedx")
      throw new UsageError("--format: the only format is cyclonedx.");
    const { blueprint } = load(flags.config);
    const listed = imagesOf(blueprint, imagesOfSteps(blueprint, STEPS));
    refuseEncrypted(listed);
    if (flags.format) printExactly(toCycloneDx(listed, libraryVersion()));
    else if (flags.json) printExactly({ images: listed });
    else printExactly(listed.map(({ source, target }) => `${source} ${target}`).join("\n"));
  },
};
