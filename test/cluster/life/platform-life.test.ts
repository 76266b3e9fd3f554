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

test("switching Katib off and on touches only Katib, and leaves what the controllers own as it was", async () => {
  await lab.from(installed);
  const since = lab.mark();
  await lab.up(unprotected({ katib: false }));
  expect(await lab.get("deployment katib-controller -n kubeflow")).toBeNull();
  await lab.up(unprotected());
  const touched = since.writes(ALL_WRITES).map(({ name }) => name);
  expect(
    touched.filter((name) => !/katib|^(trial-templates|(experiments|suggestions|trials)\.kubeflow\.org)$/.test(name)),
  ).toEqual([]);
  expect(touched).toHaveLength(60);
  expect(since.failedWrites()).toEqual([]);
  const { webhooks } = await lab.get("validatingwebhookconfiguration istio-validator-istio-system");
  expect(webhooks.map(({ failurePolicy }) => failurePolicy)).toEqual(["Fail"]);
  expect((await lab.get("clusterrole kubeflow-admin")).rules).not.toHaveLength(0);
});

test("a destroy leaves no namespace Terminating and no webhook behind", async () => {
  const empty = await lab.from(installed);
  await lab.destroy();
  expect(await lab.addedSince(empty)).toEqual([]);
});
