import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { suppliedFolder } from "../../../stacks/local/supplied";
import { CONTROLLERS, eventually, Lab } from "../../support/lab";
import { core, object } from "../../support/objects";
import { LACKS_PROGRAMS, onRealPrograms, WITH_KNATIVE } from "../../support/supplied";
import { RELEASE } from "../../support/upstream";

const PROFILE = "kubeflow-user-example-com";
const BOUNDARIES = [
  "artifacts",
  "pipeline-servers",
  "store-key",
  "network-policy",
  "other-pods",
  "viewer",
  "hosts",
  "registration",
];
const JOBS = ["trainjob", "model", "pipeline", "katib", "notebook", "queue", "isolation", ...BOUNDARIES];
const passed = (steps) => Object.fromEntries(steps.map((name) => [name, "passed"]));

describe.skipIf(LACKS_PROGRAMS)(onRealPrograms(`all-in-one with Kueue${WITH_KNATIVE ? "" : " and no Knative"}`), () => {
  let lab: Lab;
  beforeAll(async () => {
    lab = await Lab.start([...CONTROLLERS.real, "kueue"], { supplied: suppliedFolder() });
  });
  afterAll(() => lab?.stop());

  test("installs with no failed write and no restart", async () => {
    await lab.up({ ...RELEASE, components: { kueue: true, knative: WITH_KNATIVE } });
    expect(lab.failedWrites()).toEqual([]);
    expect(await lab.restarts()).toEqual([]);
  });

  test.each([1, 2, 3])("verify passes every step, run %i", async () => {
    const { status, steps } = await lab.verify();
    expect(steps).toMatchObject(passed(["no-token", "wrong-password", "login", ...JOBS]));
    expect(status).toBe(0);
  });

  test("verify works in a declared profile, and leaves nothing there", async () => {
    const { status, steps } = await lab.verify(["--profile", PROFILE, "--only", JOBS.join()]);
    expect(steps).toEqual(passed(JOBS));
    expect(status).toBe(0);
    const kinds =
      "pods,jobs,trainjobs,notebooks,inferenceservices,workflows,experiments,localqueues,authorizationpolicies";
    await eventually(
      "its objects to go",
      async () => !(await lab.kubectl(`get ${kinds} -n ${PROFILE}`)).includes("verify"),
    );
  });

  test("a TrainJob's pod answers its own profile and no other, even in a profile that is not declared", async () => {
    const owner = { kind: "User", name: "ada@example.com" };
    await lab.apply(object("kubeflow.org/v1", "Profile", "later", { spec: { owner } }));
    await eventually("the profile's policy", () => lab.get("networkpolicy pipelines-without-sidecar -n later"));
    const trainer = {
      image: "busybox",
      command: ["sh", "-c", "echo here >/tmp/index.html; httpd -f -p 29500 -h /tmp"],
    };
    const spec = { runtimeRef: { name: "torch-distributed" }, trainer };
    const caller = (home) =>
      core("Pod", `${home}/caller`, {
        spec: { containers: [{ name: "a", image: "busybox", command: ["sleep", "600"] }] },
      });
    await lab.apply([
      object("trainer.kubeflow.org/v1alpha1", "TrainJob", "later/open", { spec }),
      caller("later"),
      caller(PROFILE),
    ]);
    const address = await eventually("the job's pod", async () => {
      const [pod] = await lab.list("pods -n later -l jobset.sigs.k8s.io/jobset-name=open");
      return pod?.status.podIP;
    });
    const from = (home) => lab.tryKubectl(`exec caller -n ${home} -c a -- curl --silent --max-time 5 ${address}:29500`);
    await eventually("its own profile to get through", async () => (await from("later")).stdout === "here\n");
    await lab.kubectl(`wait pod/caller -n ${PROFILE} --for=condition=Ready`);
    expect(await from(PROFILE)).toMatchObject({ stdout: "", stderr: expect.stringMatching(/exit code (28|56)/) });
  });
});
