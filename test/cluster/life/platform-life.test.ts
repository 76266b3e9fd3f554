import { afterAll, beforeAll, expect, test } from "vitest";
import { CONTROLLERS, eventually, Lab } from "../../rig/lab";
import { RELEASE } from "../../support/upstream";

const platform = { ...RELEASE, protectData: false };
let lab: Lab;
let empty;

beforeAll(async () => {
  lab = await Lab.start(CONTROLLERS.platform);
  empty = await lab.census();
  await lab.up(platform);
});
afterAll(() => lab?.stop());

test("a second preview is empty after the controllers have filled in their fields", async () => {
  await eventually("aggregated rules", async () => (await lab.get("clusterrole kubeflow-admin")).rules?.length);
  await lab.expectNoChanges();
});

test("switching Katib off and on touches only Katib", async () => {
  const verbs = ["create", "update", "patch", "delete"];
  const before = lab.writes(verbs).length;
  await lab.up({ ...platform, components: { katib: false } });
  expect(await lab.get("deployment katib-controller -n kubeflow")).toBeNull();
  await lab.up(platform);
  const touched = lab
    .writes(verbs)
    .slice(before)
    .map(({ name }) => name);
  expect(touched).toHaveLength(60);
  expect(
    touched.filter((name) => !/katib|^(trial-templates|(experiments|suggestions|trials)\.kubeflow\.org)$/.test(name)),
  ).toEqual([]);
  expect(lab.failedWrites()).toEqual([]);
});

test("those runs have left what the controllers own as it was", async () => {
  const { webhooks } = await lab.get("validatingwebhookconfiguration istio-validator-istio-system");
  expect(webhooks.map(({ failurePolicy }) => failurePolicy)).toEqual(["Fail"]);
  expect((await lab.get("clusterrole kubeflow-admin")).rules).not.toHaveLength(0);
});

test("a destroy leaves no namespace Terminating and no webhook behind", async () => {
  await lab.destroy();
  expect(await lab.addedSince(empty)).toEqual([]);
});
