import { ownSteps } from "../blueprint/blueprint";
import { faultsOf } from "../validate/faults";
import { describePlan, longestChain, planData, toMermaid } from "../plan/explain";
import { type Command, CONFIG, JSON_FLAG, load, print, printJson, warn } from "./command";

export const plan: Command = {
  usage: "[--config FILE] [--json | --mermaid | --chain]",
  summary: "Show the order of an install, and the reason for each wait.",
  options: { ...CONFIG, ...JSON_FLAG, mermaid: { type: "boolean" }, chain: { type: "boolean" } },
  run(flags) {
    const { blueprint } = load(flags.config);
    const written = { steps: ownSteps(blueprint), dropped: blueprint.plan.dropped };
    warn(...blueprint.warnings, ...faultsOf(blueprint).map(({ problem, fix }) => `${problem} ${fix}`));
    if (flags.json) printJson(planData(written));
    else print(flags.mermaid ? toMermaid(written) : flags.chain ? longestChain(written) : describePlan(written));
  },
};
