import { expect, test } from "vitest";
import { startingPoint } from "../../rig/world";
import { claim, object } from "../../support/objects";
import { POD_MONITORS, PRODUCTION } from "../../support/production";
import { refusalOf } from "../../support/refusal";
import { succeed } from "../../support/run";
import { installed, lab, platformWith } from "./installed";

const { highAvailability, monitoring, trustedCa } = PRODUCTION;
const { notebooks, profiles, kueue, pipelines } = PRODUCTION.components;
const KEPT =
  /^(PersistentVolumeClaim|ServiceAccount\/research\/default-editor|Namespace\/(?!knative)|Deployment\/(kubeflow|auth)|Secret\/kubeflow\/mysql)/;

const kept = async () => Object.entries(await lab.census()).filter(([id]) => KEPT.test(id));

/** It gives what had to be kept, as it was before the switch. */
const switched = startingPoint(async () => {
  await lab.from(installed);
  await lab.apply([POD_MONITORS, claim("research/workspace")]);
  const before = await kept();
  const components = { knative: false, istio: { mode: "ambient" }, notebooks, profiles, kueue };
  await lab.up(platformWith(components, { highAvailability, monitoring, trustedCa }));
  return before;
});

test("Knative stays while a model runs on it, and the bundled stores while they hold data", async () => {
  await lab.from(installed);
  await lab.apply(
    object("serving.kserve.io/v1beta1", "InferenceService", "research/model", { spec: { predictor: {} } }),
  );
  const status = JSON.stringify({ status: { deploymentMode: "Knative" } });
  await lab.kubectl(`patch -n research inferenceservice/model --subresource=status --type=merge -p ${status}`);
  const output = await refusalOf(lab, platformWith({ knative: false, pipelines }, { trustedCa }));
  expect(output).toMatch(/services.serving.knative.dev, which is still used by InferenceService\/research\/model/);
  expect(output).toContain("would delete PersistentVolumeClaim/kubeflow/seaweedfs-pvc and its data");
});

test("every other setting can be turned on for a live stack, which loses nothing", async () => {
  const before = await lab.from(switched);
  expect(lab.failedWrites()).toEqual([]);
  expect(await kept()).toEqual(expect.arrayContaining(before));
  await lab.up(undefined, "--expect-no-changes");
});

test("a team sees its own queue and no other's", async () => {
  await lab.from(switched);
  const may = async (...request) =>
    (await lab.tryKubectl(["auth", "can-i", "--as=research-lead@example.com", ...request])).stdout.trim();
  expect(await may("list", "workloads.kueue.x-k8s.io", "-n", "research")).toBe("yes");
  expect(await may("get", "clusterqueues.kueue.x-k8s.io/default")).toBe("yes");
  expect(await may("list", "workloads.kueue.x-k8s.io", "-n", "forecasting")).toBe("no");
});

test("status lists what holds data", async () => {
  await lab.from(switched);
  const { data } = JSON.parse((await succeed(lab.command("status", "--json"))).stdout);
  expect(data.map(({ id }) => id).sort()).toEqual([
    "PersistentVolumeClaim/kubeflow/katib-mysql",
    "PersistentVolumeClaim/kubeflow/mysql-pv-claim",
    "PersistentVolumeClaim/kubeflow/seaweedfs-pvc",
    "PersistentVolumeClaim/research/workspace",
    "Profile/forecasting",
    "Profile/research",
    "Secret/kubeflow/katib-mysql-secrets",
    "Secret/kubeflow/mlpipeline-minio-artifact",
    "Secret/kubeflow/mysql-secret",
  ]);
});

test("a team's role goes when its setting does, and everything can be turned off again", async () => {
  const before = await lab.from(switched);
  const roleOf = async () =>
    (await lab.get("serviceaccount default-editor -n research"))?.metadata.annotations?.["eks.amazonaws.com/role-arn"];
  expect(await roleOf()).toMatch(/role\/research$/);
  await lab.up(platformWith({ knative: false, kueue }));
  expect(await roleOf()).toBeUndefined();
  expect(await kept()).toEqual(expect.arrayContaining(before));
  expect(await lab.uninjectedPods()).toEqual([]);
});
