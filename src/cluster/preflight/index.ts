import { ownObjects } from "../../blueprint/blueprint";
import { keepClaimsInPlace } from "../../blueprint/moves";
import { faultsOf } from "../../blueprint/validate";
import { messageOf } from "../../errors";
import { ApiError } from "../cluster";
import { Inventory } from "../inventory";
import { adoption } from "./adoption";
import { blockers } from "./blockers";
import { capacity } from "./capacity";
import { type Check, error, type Finding, type Subject } from "./check";
import { existingSecrets, lockOut, namedSecrets, published, pullSecrets } from "./credentials";
import { dataLoss } from "./data-loss";
import { existing, meshPolicies, namespaces } from "./existing";
import { ownership } from "./ownership";
import { permissions } from "./permissions";
import { storage } from "./storage";
import { storedVersions } from "./stored-versions";
import { upgrades } from "./upgrades";
import { validity } from "./validity";
import { version } from "./version";

/** These guard against a loss or a leak, and so run with the gates off too. */
const SAFETY: Record<string, Check> = {
  ownership,
  adoption,
  lockOut,
  published,
  meshPolicies,
  storedVersions,
  dataLoss,
  blockers,
};
const CHECKS: Record<string, Check> = {
  storage,
  ownership,
  adoption,
  existing,
  existingSecrets,
  namedSecrets,
  pullSecrets,
  namespaces,
  validity,
  upgrades,
  ...SAFETY,
};

/** Runs the checks and reports all that they find. It only reads, and rejects only if the cluster does not answer. */
export async function preflight(
  given: Omit<Subject, "objects" | "inventory">,
  scope: "all" | "safety" = "all",
): Promise<{ findings: Finding[]; inventory?: Inventory }> {
  const { cluster, blueprint } = given;
  const findings: Finding[] =
    scope === "all" ? faultsOf(blueprint).map((each) => ({ severity: "warning", ...each })) : [];
  const run = async (check: string, find: () => ReturnType<Check>): Promise<void> => {
    const found = await find().catch((cause: unknown) => {
      if (!(cause instanceof ApiError)) throw cause;
      const fix =
        cause.reply.status < 500 ? "Check the kubeconfig's credentials and rights." : "Repair that, and try again.";
      return [{ ...error(`The check could not run: ${messageOf(cause)}`, fix), couldNotLook: true }];
    });
    findings.push(...found.map((finding) => ({ ...finding, check })));
  };
  const planned = ownObjects(blueprint);
  let inventory: Inventory | undefined;
  await run("ownership", async () => {
    const kept = await keepClaimsInPlace(blueprint, (claim) => cluster.get(claim));
    inventory = await Inventory.take(cluster, planned);
    return kept.map((each) => ({ severity: "warning", ...each }));
  });
  const objects = planned.map((object) => cluster.scoped(object));
  for (const [name, check] of scope === "all" ? Object.entries({ permissions, version, capacity }) : [])
    await run(name, () => check({ ...given, objects }));
  const subject = inventory && { ...given, objects, inventory };
  for (const [name, check] of Object.entries(scope === "all" ? CHECKS : SAFETY))
    if (subject) await run(name, () => check(subject));
  return { findings, inventory };
}

export function describeFinding({ problem, fix }: Finding): string {
  return `- ${problem}\n  ${fix}`;
}
