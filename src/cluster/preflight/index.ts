import { ownSteps } from "../../blueprint/blueprint";
import { faultsOf } from "../../blueprint/validate";
import { messageOf } from "../../errors";
import { ApiError } from "../cluster";
import { Inventory } from "../inventory";
import { adoption } from "./adoption";
import { blockers } from "./blockers";
import { capacity } from "./capacity";
import { type Check, error, type Finding, type Subject } from "./check";
import { dataLoss } from "./data-loss";
import { existing, namespaces } from "./existing";
import { ownership } from "./ownership";
import { permissions } from "./permissions";
import { storage } from "./storage";
import { storedVersions } from "./stored-versions";
import { version } from "./version";

const CHECKS: Record<string, Check> = {
  version,
  storage,
  capacity,
  ownership,
  adoption,
  existing,
  namespaces,
  storedVersions,
  dataLoss,
  blockers,
};

/** Runs every check and reports all that they find. It only reads, and rejects only if the cluster does not answer. */
export async function preflight(
  given: Omit<Subject, "objects" | "inventory">,
): Promise<{ findings: Finding[]; inventory?: Inventory }> {
  const objects = ownSteps(given.blueprint).map(({ object }) => object);
  const findings = faultsOf(given.blueprint).map((fault): Finding => ({ severity: "warning", ...fault }));
  const run = async (check: string, find: () => ReturnType<Check>): Promise<void> => {
    const found = await find().catch((cause: unknown) => {
      if (!(cause instanceof ApiError)) throw cause;
      return [error(`The check could not run: ${messageOf(cause)}`, "Check the kubeconfig's credentials and rights.")];
    });
    findings.push(...found.map((finding) => ({ ...finding, check })));
  };
  let inventory: Inventory | undefined;
  await run("permissions", () => permissions({ ...given, objects }));
  await run("ownership", async () => ((inventory = await Inventory.take(given.cluster, objects)), []));
  for (const [name, check] of Object.entries(CHECKS)) {
    if (inventory || check === version || check === capacity)
      await run(name, () => check({ ...given, objects, inventory: inventory! }));
  }
  return { findings, inventory };
}

export function describeFinding({ problem, fix }: Finding): string {
  return `- ${problem}\n  ${fix}`;
}
