import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { KubeflowError } from "../../../src/errors";
import { idOf } from "../../../src/manifest/identity";
import { configs } from "../../support/configs";
import { Lab } from "../../rig/lab";
import { namespace } from "../../support/objects";
import { blueprintOf, RISKS } from "../../support/platform";
import { POD_MONITORS, PRODUCTION } from "../../support/production";
import { command, fileOf, succeed } from "../../support/run";
import { RELEASE } from "../../support/upstream";

let lab: Lab;
beforeAll(async () => {
  lab = await Lab.start([]);
  await lab.apply(POD_MONITORS);
});
afterAll(() => lab?.stop());

function isAccepted(config) {
  try {
    return Boolean(blueprintOf(config));
  } catch (error) {
    if (error instanceof KubeflowError) return false;
    throw error;
  }
}

/** The latest content that the API server has accepted under each name. Sending the same again would show nothing. */
const accepted = new Map<string, string>();
const definitions = new Map<string, string>();
const identify = (item) => `${item.apiVersion} ${idOf(item)}`;

test("the production example and fifty drawn configs pass the API server's validation", async () => {
  for (const config of [PRODUCTION, ...fc.sample(configs.filter(isAccepted), { seed: 13, numRuns: 50 })]) {
    const args = ["render", "--json", "--secrets", "--config", fileOf({ ...RISKS, ...RELEASE, ...config })];
    const { items } = JSON.parse((await succeed(command(args))).stdout);
    const crds = items.filter(({ kind }) => kind === "CustomResourceDefinition");
    const changed = crds.filter((crd) => definitions.get(crd.metadata.name) !== JSON.stringify(crd));
    for (const crd of changed) definitions.set(crd.metadata.name, JSON.stringify(crd));
    const homes = [...new Set<string>(items.map(({ metadata }) => metadata.namespace).filter(Boolean))];
    await lab.kubectl("apply --server-side --force-conflicts -f -", [
      ...changed,
      ...homes.map((each) => namespace(each)),
    ]);
    if (changed.length > 0) await lab.kubectl(`wait --for=condition=Established -f -`, changed);
    const hasNewSchema = ({ kind }) => changed.some(({ spec }) => spec.names.kind === kind);
    const fresh = items.filter(
      (item) => !crds.includes(item) && (hasNewSchema(item) || accepted.get(identify(item)) !== JSON.stringify(item)),
    );
    for (const item of fresh) accepted.set(identify(item), JSON.stringify(item));
    if (fresh.length === 0) continue;
    const { stdout, stderr } = await lab.tryKubectl(
      "apply --server-side --force-conflicts --validate=strict --dry-run=server -f -",
      fresh,
    );
    expect(stdout.trim().split("\n"), `${JSON.stringify(config)}\n${stderr}`).toHaveLength(fresh.length);
  }
  expect(accepted.size).toBeGreaterThan(700);
});
