// What Trainer's classes build when a program makes one by itself.
import type { EnabledComponents } from "../../blueprint/spec";
import type { ClassType } from "../base/resource";
import { trainerIn } from "./provides";
import type { TrainerConfig } from "./settings";
import { needsJobSet, type PartType, trainer } from "./spec";

/** The manager runs its jobs on JobSet, so JobSet is installed with it unless the program gives one. */
function withJobSet(settings: TrainerConfig, given: EnabledComponents): EnabledComponents {
  return { trainer: settings, ...(needsJobSet(settings) && !given.jobset && { jobset: {} }) };
}

export const wholeTrainer: ClassType = { ...trainer, standalone: withJobSet };

/** A part follows the version and the namespace of the parts that it is given. */
export function onePart(type: PartType): ClassType {
  return {
    ...type,
    standalone(own: object, given) {
      const { version, namespace } = trainerIn(given) ?? {};
      return withJobSet({ version, namespace, ...own, part: type.part }, given);
    },
  };
}
