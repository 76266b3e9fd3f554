import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { batchJob, trainJob, untilPods } from "../../support/jobs";
import { Lab } from "../../rig/lab";
import { succeed } from "../../support/run";
import { only } from "../../support/upstream";

const trainer = (settings = {}, rest = {}) => ({
  components: only({ jobset: true, trainer: { namespace: "training", ...settings } }),
  ...rest,
});
const managerPatch = (spec) => ({
  patches: [
    {
      target: { kind: "Deployment", name: "kubeflow-trainer-controller-manager" },
      patch: { spec: { template: { spec } } },
    },
  ],
});
let lab: Lab;

beforeAll(async () => {
  lab = await Lab.start(["trainer", "jobset"]);
});
afterAll(() => lab?.stop());

describe("a failure names its cause, and the next run resumes", () => {
  test("a tainted node", async () => {
    await lab.kubectl("taint node sandbox gpu=true:NoSchedule");
    const { status, output, seconds } = await lab.tryUp(trainer({}, { timeoutSeconds: 15 }));
    expect(status).not.toBe(0);
    expect(seconds).toBeLessThan(90);
    expect(output).toMatch(/Deployment\/training\/\S+ was not ready within 15 s/);
    expect(output).toMatch(/Pod training\/\S+-controller-manager-\S+ is Pending/);
    expect(output).toMatch(/untolerated taint.*gpu/);
    expect(output).toMatch(/Recent events:[^]*FailedScheduling[^]*scheduling\.tolerations/);
    expect(output).not.toMatch(/^\s+at .*\.js:\d+/m);
  });

  test("once the taint is lifted up finishes, though its preview runs while the webhook is down", async () => {
    lab.configure(trainer());
    await succeed(lab.pulumi("preview"));
    await lab.kubectl("taint node sandbox gpu-");
    await lab.up();
    await lab.apply(trainJob("elsewhere"));
    await untilPods(lab, "elsewhere");
    expect(lab.failedWrites()).toEqual([]);
  });

  test("a bad image name stops the run long before its timeout", async () => {
    const { output, seconds } = await lab.tryUp(
      trainer({}, managerPatch({ containers: [{ name: "manager", image: "Not/An/Image" }] })),
    );
    expect(output).toMatch(/cannot become ready[^]*InvalidImageName[^]*Correct the image/);
    expect(seconds).toBeLessThan(120);
  });

  test("so does a denial", async () => {
    const { output, seconds } = await lab.tryUp(trainer({}, managerPatch({ hostNetwork: true })));
    expect(output).toMatch(/cannot become ready[^]*violates PodSecurity "restricted/);
    expect(seconds).toBeLessThan(120);
  });

  test("a crash shows itself during the wait, and then the last log lines", async () => {
    const { output } = await lab.tryUp(
      trainer(
        {},
        { timeoutSeconds: 15, ...managerPatch({ containers: [{ name: "manager", args: ["--no-such-flag"] }] }) },
      ),
    );
    expect(output).toMatch(/exited with 2[^]*Last log lines of manager:[^]*zap-/);
    const [whileWaiting] = output.split("Diagnostics:");
    expect(whileWaiting).toMatch(/Waiting for Deployment\/\S+ since [\d:]+ UTC: .*manager: .*exited with 2/);
    expect(whileWaiting).toContain("0 of 1 workloads are ready");
  });
});

describe("Trainer's settings", () => {
  const runtimes = async () => (await lab.list("clustertrainingruntimes")).map(({ metadata }) => metadata.name);

  test("a runtime that a TrainJob uses is not removed", async () => {
    const { output } = await lab.tryUp(trainer({ runtimes: "none" }));
    expect(output).toMatch(
      /ClusterTrainingRuntime\/torch-distributed, which is still used by TrainJob\/default\/elsewhere/,
    );
    expect(await runtimes()).toHaveLength(6);
  });

  test("runtimes are chosen by name or given, and the image is replaced", async () => {
    const own = { metadata: { name: "own" }, spec: (await lab.get("clustertrainingruntime torch-distributed")).spec };
    const image = "registry.example.com/trainer-controller-manager:v2.1.9";
    await lab.up(trainer({ runtimes: ["torch-distributed", own], image }));
    expect(await runtimes()).toEqual(["own", "torch-distributed"]);
    expect(
      (await lab.get("deployment kubeflow-trainer-controller-manager -n training")).spec.template.spec.containers[0]
        .image,
    ).toBe(image);
    expect(lab.failedWrites()).toEqual([]);
  });
});

test("an overlay's TrainJob is sent once the webhook sees the overlay's runtime", async () => {
  const { apiVersion, spec } = await lab.get("clustertrainingruntime torch-distributed");
  const objects = [
    trainJob("declared", { runtime: "mine" }),
    { apiVersion, kind: "ClusterTrainingRuntime", metadata: { name: "mine" }, spec },
  ];
  await lab.up(trainer({}, { protectData: false, overlays: { own: { objects } } }));
  await untilPods(lab, "declared");
  expect(lab.failedWrites()).toEqual([]);
});

test("a Job that fails and deletes itself fails the run, and one that succeeds does not", async () => {
  const withJob = (name, program) => {
    const job: any = batchJob(name);
    Object.assign(job.spec, { ttlSecondsAfterFinished: 0, backoffLimit: 0 });
    Object.assign(job.spec.template.spec.containers[0], { image: "busybox", command: [program] });
    return trainer({}, { protectData: false, overlays: { own: { objects: [job] } } });
  };
  const { status, output, seconds } = await lab.tryUp(withJob("fails", "false"));
  expect(output).toContain("BackoffLimitExceeded");
  expect(status).not.toBe(0);
  expect(seconds).toBeLessThan(120);
  await lab.up(withJob("succeeds", "true"));
  await lab.up();
});
