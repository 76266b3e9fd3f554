import { afterAll, beforeAll, expect, test } from "vitest";
import { Lab } from "../../rig/lab";
import { core, object } from "../../support/objects";
import { POD_MONITORS, PRODUCTION } from "../../support/production";
import { succeed } from "../../support/run";
import { only, RELEASE } from "../../support/upstream";

const { notebooks, profiles, kueue } = PRODUCTION.components;
const bare = { profiles: profiles.profiles.map(({ name, owner }) => ({ name, owner })) };
const base = {
  certManager: true,
  istio: true,
  gateway: true,
  dex: true,
  oauth2Proxy: true,
  kserve: true,
  pipelines: true,
};
const stackOf = (components, settings = {}) => ({
  ...RELEASE,
  crdDescriptions: false,
  components: only({ ...base, knative: true, notebooks: true, profiles: bare, ...components }),
  ...settings,
});
const model = object("serving.kserve.io/v1beta1", "InferenceService", "research/model", { spec: { predictor: {} } });
const KEPT =
  /^(PersistentVolumeClaim|ServiceAccount\/research\/default-editor|Namespace\/(?!knative)|Deployment\/(kubeflow|auth)|Secret\/kubeflow\/mysql)/;
let lab: Lab;
let before;

const kept = async () => Object.entries(await lab.census()).filter(([id]) => KEPT.test(id));
async function refusal(stack) {
  const writes = lab.writes().length;
  const { output } = await lab.tryUp(stack);
  expect(lab.writes()).toHaveLength(writes);
  return output;
}

beforeAll(async () => {
  lab = await Lab.start(["cert-manager", "kueue"]);
  await lab.up(stackOf({}));
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  await lab.apply([POD_MONITORS, model, core("PersistentVolumeClaim", "research/workspace", { spec })]);
  before = await kept();
});
afterAll(() => lab?.stop());

test("Knative stays while a model runs on it, and the bundled stores while they hold data", async () => {
  await lab.kubectl([
    "patch",
    "-n",
    "research",
    "inferenceservice/model",
    "--subresource=status",
    "--type=merge",
    "-p",
    '{"status":{"deploymentMode":"Knative"}}',
  ]);
  const output = await refusal(
    stackOf({ knative: false, pipelines: PRODUCTION.components.pipelines }, { trustedCa: PRODUCTION.trustedCa }),
  );
  expect(output).toMatch(/services.serving.knative.dev, which is still used by InferenceService\/research\/model/);
  expect(output).toContain("would delete PersistentVolumeClaim/kubeflow/seaweedfs-pvc and its data");
  await lab.kubectl("delete -f -", model);
});

const { highAvailability, monitoring, trustedCa } = PRODUCTION;
const switched = (components = {}) =>
  stackOf(
    { knative: false, istio: { mode: "ambient" }, notebooks, profiles, kueue, ...components },
    { highAvailability, monitoring, trustedCa },
  );

test("every other setting can be turned on for a live stack, which loses nothing", async () => {
  await lab.up(switched());
  expect(lab.failedWrites()).toEqual([]);
  expect(await kept()).toEqual(expect.arrayContaining(before));
  await lab.up(undefined, "--expect-no-changes");
});

test("a team sees its own queue and no other's", async () => {
  const may = async (...request) =>
    (await lab.tryKubectl(["auth", "can-i", "--as=research-lead@example.com", ...request])).stdout.trim();
  expect(await may("list", "workloads.kueue.x-k8s.io", "-n", "research")).toBe("yes");
  expect(await may("get", "clusterqueues.kueue.x-k8s.io/default")).toBe("yes");
  expect(await may("list", "workloads.kueue.x-k8s.io", "-n", "forecasting")).toBe("no");
});

test("status lists what holds data", async () => {
  const { data } = JSON.parse((await succeed(lab.command("status", "--json"))).stdout);
  expect(data.map(({ id }) => id).sort()).toEqual([
    ...[
      "PersistentVolumeClaim/kubeflow/mysql-pv-claim",
      "PersistentVolumeClaim/kubeflow/seaweedfs-pvc",
      "PersistentVolumeClaim/research/workspace",
    ],
    ...[
      "Profile/forecasting",
      "Profile/research",
      "Secret/kubeflow/mlpipeline-minio-artifact",
      "Secret/kubeflow/mysql-secret",
    ],
  ]);
});

test("a team's role goes when its setting does, and everything can be turned off again", async () => {
  const roleOf = async () =>
    (await lab.get("serviceaccount default-editor -n research"))?.metadata.annotations?.["eks.amazonaws.com/role-arn"];
  expect(await roleOf()).toMatch(/role\/research$/);
  await lab.up(stackOf({ knative: false, kueue }));
  expect(await roleOf()).toBeUndefined();
  expect(await kept()).toEqual(expect.arrayContaining(before));
  expect(await lab.uninjectedPods()).toEqual([]);
});
