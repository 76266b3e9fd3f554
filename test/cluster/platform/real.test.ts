import { afterAll, beforeAll, expect, test } from "vitest";
import { CONTROLLERS, eventually, Lab } from "../../rig/lab";
import { object } from "../../support/objects";
import { fileOf } from "../../support/run";
import { RELEASE } from "../../support/upstream";

let lab: Lab;

beforeAll(async () => {
  lab = await Lab.start(CONTROLLERS.real);
});
afterAll(() => lab?.stop());

test("with every real program that can be had, the platform installs with no failed write", async () => {
  await lab.up(RELEASE);
  expect(lab.failedWrites()).toEqual([]);
  expect(await lab.uninjectedPods()).toEqual([]);
  expect(await lab.restarts()).toEqual([]);
});

test("verify passes the steps whose programs are real, and no other", async () => {
  const { status, steps, output } = await lab.verify(["--only", "no-token,wrong-password,login,trainjob,queue,katib"]);
  expect(steps).toEqual({
    "no-token": "passed",
    "wrong-password": "passed",
    login: "passed",
    trainjob: "passed",
    queue: "skipped: components.kueue is off.",
    katib: "passed",
  });
  expect(status).toBe(0);
  expect(output).not.toContain((await lab.outputs()).password);

  // Waiting for the Notebook and the InferenceService shows that the API server took them under strict validation.
  expect((await lab.verify(["--only", "isolation,notebook,pipeline,model", "--timeout", "15"])).steps).toEqual({
    isolation: expect.stringMatching(/^failed: .*not refused[^]*\npipelines: .*stand-in/),
    notebook: expect.stringMatching(/^failed: Waited 15 s for Notebook\/\S+ to be Ready: no controller/),
    pipeline: expect.stringMatching(/^failed: .*accept the experiment: .* answered 200/),
    model: expect.stringMatching(/^failed: Waited 15 s for InferenceService\/\S+ to be Ready: no controller/),
  });
  expect(await lab.kubectl("get profiles,namespaces")).not.toContain("kubeflow-verify");
});

test("verify finds each boundary that the mesh, the network and the API server hold", async () => {
  const names = ["pipeline-servers", "network-policy", "other-pods", "viewer", "hosts"];
  const { steps } = await lab.verify(["--only", names.join(), "--timeout", "120"]);
  expect(steps).toEqual(Object.fromEntries(names.map((name) => [name, "passed"])));
});

test("a pod with no sidecar answers its own profile and no other", async () => {
  const pod = (id, script) =>
    object("v1", "Pod", id, {
      metadata: { labels: { "sidecar.istio.io/inject": "false" } },
      spec: { containers: [{ name: "a", image: "busybox", command: ["sh", "-c", script] }] },
    });
  const [own, owner] = ["kubeflow-user-example-com", { kind: "User", name: "ada@example.com" }];
  await lab.apply(object("kubeflow.org/v1", "Profile", "other", { spec: { owner } }));
  await eventually("its account", () => lab.get("serviceaccount default -n other"));
  const pods = [
    pod(`${own}/server`, "httpd -f -p 8000"),
    ...[own, "other"].map((home) => pod(`${home}/caller`, "sleep 600")),
  ];
  await lab.apply(pods);
  await lab.kubectl("wait --for=condition=Ready -f -", pods);
  const { podIP } = (await lab.get(`pod server -n ${own}`)).status;
  const from = async (home) =>
    (await lab.tryKubectl(`exec caller -n ${home} -- curl --silent --max-time 5 ${podIP}:8000`)).status;
  expect([await from(own), await from("other")]).toEqual([0, 28]);
});

test("Knative takes a model that must run on a tainted node", async () => {
  const pod = {
    containers: [{ image: "example.com/model:1" }],
    nodeSelector: { gpu: "true" },
    tolerations: [{ key: "nvidia.com/gpu", operator: "Exists" }],
  };
  const model = object("serving.knative.dev/v1", "Service", "default/gpu", { spec: { template: { spec: pod } } });
  const stored = JSON.parse(await lab.kubectl("create --dry-run=server -o json -f -", model));
  expect(stored.spec.template.spec).toMatchObject(pod);
});

test("upstream's published password does not log in", async () => {
  const { status, steps } = await lab.verify(["--only", "login"], { KUBEFLOW_PASSWORD: "12341234" });
  expect(status).toBe(1);
  expect(steps.login).toBe("failed: Dex refused the password of user@example.com.");
});

test("Katib's real web app serves a user's own profile and refuses another's", async () => {
  const components = { pipelines: false, notebooks: false, volumes: false, tensorboards: false, kserve: false };
  const { steps } = await lab.verify(["--only", "isolation", "--config", fileOf({ ...RELEASE, components })]);
  expect(steps).toEqual({ isolation: "passed" });
});

test("a second up, with a refresh, changes nothing", async () => {
  const writes = lab.writes().length;
  await lab.up(undefined, "--refresh", "--expect-no-changes");
  expect(lab.writes()).toHaveLength(writes);
});

test("no controller has taken a field from the library, so every object could be applied again", async () => {
  const { items } = JSON.parse((await lab.command("render", "--json")).stdout);
  // Only Pulumi knows what a placeholder stands for.
  const known = items.filter((item) => item.kind !== "Secret" && !JSON.stringify(item).includes("((kubeflow:"));
  const { stderr } = await lab.tryKubectl(
    "apply --server-side --dry-run=server --field-manager=pulumi-kubeflow -f -",
    known,
  );
  expect(known.length).toBeGreaterThan(600);
  expect(stderr.split("\n").filter((line) => line && !line.startsWith("Warning:"))).toEqual([]);
});
