import { type Blueprint, ownObjects, ownSteps } from "../blueprint/blueprint";
import { faultsOf } from "../validate/faults";
import { portsCalledFor } from "../validate/reachability";
import { describePlan, longestChain, planData, toMermaid } from "../plan/explain";
import { KubeflowError } from "../errors";
import { type Amounts, type Footprint, footprintOf } from "../report/footprint";
import {
  type Command,
  CONFIG,
  JSON_FLAG,
  load,
  print,
  printExactly,
  printJson,
  table,
  UsageError,
  warn,
} from "./command";

export const plan: Command = {
  usage: "[--config FILE] [--json | --mermaid | --chain] [--footprint | --ports]",
  summary:
    "Show the order of an install, and the reason for each wait. --footprint shows what it requests instead, and --ports what the API server must reach.",
  options: {
    ...CONFIG,
    ...JSON_FLAG,
    mermaid: { type: "boolean" },
    chain: { type: "boolean" },
    footprint: { type: "boolean" },
    ports: { type: "boolean" },
  },
  run(flags) {
    if (flags.footprint && (flags.mermaid || flags.chain))
      throw new UsageError("--footprint takes no --mermaid or --chain.");
    if (flags.ports && (flags.mermaid || flags.chain || flags.footprint))
      throw new UsageError("--ports takes no --mermaid, --chain or --footprint.");
    const { blueprint } = load(flags.config);
    const written = { steps: ownSteps(blueprint), dropped: blueprint.plan.dropped };
    warn(...blueprint.warnings, ...faultsOf(blueprint).map(({ problem, fix }) => `${problem} ${fix}`));
    if (flags.footprint) printFootprint(footprintOf(blueprint), Boolean(flags.json));
    else if (flags.ports) printPorts(blueprint, Boolean(flags.json));
    else if (flags.json) printExactly(planData(written));
    else printExactly(flags.mermaid ? toMermaid(written) : flags.chain ? longestChain(written) : describePlan(written));
  },
};

function printPorts(blueprint: Blueprint, asJson: boolean): void {
  const ports = portsCalledFor(ownObjects(blueprint), blueprint.plan.index);
  if (asJson) printJson(ports);
  else print(table([["PORT", "SERVICES"], ...ports.map(({ port, services }) => [String(port), services.join(", ")])]));
}

function printFootprint(footprint: Footprint, asJson: boolean): void {
  const { components, total, perNode, withoutRequests } = footprint;
  if ([total, perNode].flatMap(Object.values).some(Number.isNaN))
    throw new KubeflowError(
      "An amount or a number of replicas is encrypted in this file, and only Pulumi can read it.",
      "Pass a copy of the config that has it as plain text.",
    );
  if (asJson) return printJson(footprint);
  const gibibytes = (bytes: number): string => `${Number((bytes / 2 ** 30).toFixed(2))}Gi`;
  const row = (name: string, { pods, cpu, memory, storage }: Amounts): string[] => [
    name,
    String(pods),
    String(cpu),
    gibibytes(memory),
    gibibytes(storage),
  ];
  const rows = [
    ...components.map((each) => row(each.name, each)),
    row("total", total),
    row("and on each node", perNode),
  ];
  const unsized = [
    "",
    `${withoutRequests.length} containers request nothing:`,
    ...withoutRequests.map((each) => `  ${each}`),
  ];
  print(
    [
      table([["COMPONENT", "PODS", "CPU", "MEMORY", "STORAGE"], ...rows]),
      ...(withoutRequests.length > 0 ? unsized : []),
    ].join("\n"),
  );
}
