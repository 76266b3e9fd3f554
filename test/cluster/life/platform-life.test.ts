import { expect, test } from "vitest";
import { ALL_WRITES } from "../../rig/audit";
import { eventually } from "../../rig/lab";
import { installed, lab, unprotected } from "./installed";

test("a second preview is empty after the controllers have filled in their fields", async () => {
  await lab.from(installed);
  expect(lab.failedWrites()).toEqual([]);
  await eventually("aggregated rules", async () => (await lab.get("clusterrole kubeflow-admin")).rules?.length);
  await lab.expectNoChanges();
});

/** What a run writes or deletes, beside the dashboard's menu, which has a link to each component. */
async function touchedBy(stack) {
  const since = lab.mark();
  await lab.up(stack);
  const ids = since.writes(ALL_WRITES).map(({ resource, name }) => `${resource}/${name}`);
  return ids.filter((id) => id !== "configmaps/centraldashboard-config").sort();
}

test("switching Katib off and on touches only Katib, each object once, and leaves what the controllers own as it was", async () => {
  await lab.from(installed);
  const off = await touchedBy(unprotected({ katib: false }));
  expect(await lab.get("deployment katib-controller -n kubeflow")).toBeNull();
  const on = await touchedBy(unprotected());
  expect(
    off.filter((id) => !/katib|\/(trial-templates|(experiments|suggestions|trials)\.kubeflow\.org)$/.test(id)),
  ).toEqual([]);
  expect(off).toContain("deployments/katib-controller");
  expect(off).toEqual([...new Set(off)]);
  expect(on).toEqual(off);
  expect(lab.failedWrites()).toEqual([]);
  const { webhooks } = await lab.get("validatingwebhookconfiguration istio-validator-istio-system");
  expect(webhooks.map(({ failurePolicy }) => failurePolicy)).toEqual(["Fail"]);
  expect((await lab.get("clusterrole kubeflow-admin")).rules).not.toHaveLength(0);
});

test("a destroy leaves no namespace Terminating and no webhook behind", async () => {
  const empty = await lab.from(installed);
  await lab.destroy();
  expect(await lab.addedSince(empty)).toEqual([]);
});
