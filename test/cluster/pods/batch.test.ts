import { expect, test } from "vitest";
import { eventually } from "../../rig/lab";
import { labIn, startingPoint, step } from "../../rig/world";
import { batchJob, podsOf, pytorchJob, rayJob, trainJob, untilPods } from "../../support/jobs";
import { moveTo } from "../../support/moves";
import { PRODUCTION } from "../../support/production";
import { pythonWith } from "../../support/python";
import { rendered } from "../../support/rendered";
import { succeed } from "../../support/run";

const lab = labIn("pods");

const stack = (components = {}, cpu = 1) => ({
  preset: "batch",
  crdDescriptions: false,
  components: { kueue: { defaultQueue: { ...PRODUCTION.components.kueue.defaultQueue, cpu } }, ...components },
});
const installed = startingPoint(async () => {
  await lab.from();
  await lab.up(stack());
  return { failedWrites: lab.failedWrites() };
});

async function asInstalled() {
  await lab.from(installed);
  await moveTo(lab, stack());
}

const ALL_VERBS = ["create", "update", "patch", "delete"];
const AVAILABLE = { status: true, reason: "Available", missingCrds: [] };
const ALL_AVAILABLE = { jobset: AVAILABLE, trainer: AVAILABLE, kuberay: AVAILABLE, trainingOperator: AVAILABLE };

const queuedJobs = (size, cpu) =>
  Object.entries({ train: trainJob, ray: rayJob, torch: pytorchJob }).map(([kind, make]) =>
    make(`${size}-${kind}`, { queue: "default", cpu }),
  );
const workloadOf = async (job) =>
  (await lab.list("workloads")).find(({ metadata }) => metadata.ownerReferences?.[0].name === job);
const conditionOf = async (job, type) =>
  (await workloadOf(job))?.status?.conditions?.find((condition) => condition.type === type);
const untilAdmitted = (job) =>
  eventually(`the admission of ${job}`, async () => (await conditionOf(job, "Admitted"))?.status === "True");

async function kueueNow() {
  const pods = (await lab.list("pods -n kueue-system")).filter(({ metadata }) => !metadata.deletionTimestamp);
  expect(pods).toHaveLength(1);
  const { annotations } = (await lab.get("deployment kueue-controller-manager -n kueue-system")).metadata;
  const revision = Number(annotations["deployment.kubernetes.io/revision"]);
  return { uid: pods[0].metadata.uid, crashes: pods[0].status.containerStatuses[0].restartCount, revision };
}

/** Runs `up`, and returns the integrations' conditions and how many times Kueue has started since `before`. */
async function upFrom(before, args) {
  await lab.up(args);
  const now = await kueueNow();
  const restarts =
    now.uid === before.uid ? now.crashes - before.crashes : Math.max(1, now.revision - before.revision) + now.crashes;
  return { restarts, ...(await lab.outputs()).integrations };
}

test("the preset installs with no failed write and every integration, and a second preview is empty", async () => {
  expect((await lab.from(installed)).failedWrites).toEqual([]);
  await lab.ensure(stack());
  expect((await lab.outputs()).integrations).toEqual(ALL_AVAILABLE);
  await lab.expectNoChanges();
});

test("a TrainJob, a RayJob and a PyTorchJob within quota are admitted and get pods", async () => {
  await asInstalled();
  const jobs = queuedJobs("small", "100m");
  await lab.apply(jobs);
  for (const { metadata } of jobs) {
    await untilAdmitted(metadata.name);
    await untilPods(lab, metadata.name);
  }
});

test("the Python SDK lists the runtimes and submits a TrainJob", async () => {
  await asInstalled();
  const python = await pythonWith("kubeflow-sdk", "kubeflow==0.4.*");
  const script = [
    "from kubeflow.trainer import TrainerClient",
    "client = TrainerClient()",
    "print(*(runtime.name for runtime in client.list_runtimes()))",
    "print(client.train(runtime=client.get_runtime('torch-distributed')))",
  ];
  const { stdout } = await succeed(
    lab.inside(["env", `KUBECONFIG=${lab.sandbox}/system.conf`, python, "-c", script.join("\n")]),
  );
  const [runtimes, job] = stdout.trim().split("\n").slice(-2);
  expect(runtimes.split(" ")).toEqual(expect.arrayContaining(["torch-distributed", "jax-distributed"]));
  await untilPods(lab, job);
});

test("verify runs a TrainJob and a queued job, and removes its namespace and queues", async () => {
  await asInstalled();
  const { steps } = await lab.verify(["--only", "trainjob,queue"]);
  expect(steps).toEqual({ trainjob: "passed", queue: "passed" });
  expect(await lab.kubectl("get namespaces,clusterqueues,resourceflavors")).not.toContain("kubeflow-verify");
});

test("status reports health, conditions and users' objects", async () => {
  await asInstalled();
  await lab.apply(trainJob("reported"));
  const report = JSON.parse((await succeed(lab.command("status", "--json"))).stdout);
  expect(report).toMatchObject({ healthy: true, integrations: { kuberay: { status: true } } });
  const ids = report.usersObjects.map(({ id }) => id);
  expect(ids).toContain("TrainJob/default/reported");
  expect(ids.filter((id) => id.startsWith("ReplicaSet/"))).toEqual([]);
});

test("jobs over quota stay suspended until a run raises it, which writes only the queue", async ({
  onTestFinished,
}) => {
  await asInstalled();
  const jobs = queuedJobs("large", "2");
  await lab.apply(jobs);
  onTestFinished(async () => void (await lab.kubectl("delete -f -", jobs)), 60_000);
  for (const { metadata } of jobs) {
    const verdict = await eventually("Kueue's verdict", () => conditionOf(metadata.name, "QuotaReserved"));
    expect(verdict.status).toBe("False");
    expect(await podsOf(lab, metadata.name)).toEqual([]);
  }

  const since = lab.mark();
  expect(await upFrom(await kueueNow(), stack({}, 16))).toEqual({ restarts: 0, ...ALL_AVAILABLE });
  // The provider patches an object's field managers before each update.
  const written = new Set(since.writes(ALL_VERBS).map(({ resource, code }) => `${resource} ${code}`));
  expect([...written]).toEqual(["clusterqueues 200"]);
  for (const { metadata } of jobs) await untilPods(lab, metadata.name);
});

test("neither Ray nor a runtime is removed while a job uses it, and the refusal comes before any write", async () => {
  await lab.from(installed);
  await lab.apply([rayJob("kept-ray", {}), trainJob("kept-train")]);
  const since = lab.mark();
  const { status, output } = await lab.tryUp(stack({ kuberay: false, trainer: { runtimes: "none" } }));
  lab.configure(stack());
  expect(status).not.toBe(0);
  expect(since.writes(ALL_VERBS)).toEqual([]);
  expect(output).toMatch(/would delete CustomResourceDefinition\/rayjobs.ray.io.*RayJob\/default\/kept-ray/);
  expect(output).toMatch(
    /ClusterTrainingRuntime\/torch-distributed, which is still used by .*TrainJob\/default\/kept-train/,
  );
});

test("runtimes are chosen by name or given, and an overlay's TrainJob waits for the overlay's runtime", async () => {
  await lab.from(installed);
  const { apiVersion, kind, spec } = await lab.get("clustertrainingruntime torch-distributed");
  const runtimes = ["torch-distributed", { metadata: { name: "given" }, spec }];
  const objects = [
    trainJob("declared", { runtime: "overlaid" }),
    { apiVersion, kind, metadata: { name: "overlaid" }, spec },
  ];
  const since = lab.mark();
  await lab.up({ ...stack({ trainer: { runtimes } }), overlays: { own: { objects } } });
  expect(since.failedWrites()).toEqual([]);
  const names = (await lab.list("clustertrainingruntimes")).map(({ metadata }) => metadata.name);
  expect(names).toEqual(["given", "overlaid", "torch-distributed"]);
  await untilPods(lab, "declared");
});

test("Kueue restarts exactly when an integration arrives", async ({ onTestFailed }) => {
  await lab.from(installed);
  onTestFailed(() => lab.spoil());
  await lab.kubectl("delete rayjobs,pytorchjobs --all");
  const definitions = (await rendered({ preset: "batch" })).filter(({ spec }) => spec?.group === "kubeflow.org");
  const withOthersOperator = stack({ kuberay: false, trainingOperator: { existing: {} } });
  const first = await kueueNow();
  const since = lab.mark();

  await step("two integrations leave, and other jobs are still admitted", async () => {
    const missingCrds = ["rayjobs.ray.io", "rayclusters.ray.io", "rayservices.ray.io"];
    expect(await upFrom(first, stack({ kuberay: false, trainingOperator: false }))).toMatchObject({
      restarts: 0,
      kuberay: { status: false, reason: "NotEnabled", missingCrds },
      trainingOperator: { status: false, reason: "NotEnabled" },
    });
    await lab.apply(batchJob("after-removal", { queue: "default" }));
    await untilAdmitted("after-removal");
  });

  await step("somebody else installs one of Training Operator's CRDs", async () => {
    await lab.apply(definitions.filter(({ spec }) => spec.names.kind === "PyTorchJob"));
    const { restarts, trainingOperator } = await upFrom(first, withOthersOperator);
    expect(restarts).toBe(0);
    expect(trainingOperator).toMatchObject({ status: false, reason: "CrdsMissing" });
    expect(trainingOperator.missingCrds).toHaveLength(4);
  });

  await step("and then all of them", async () => {
    await lab.apply(definitions);
    expect(await upFrom(first, withOthersOperator)).toMatchObject({ restarts: 1, trainingOperator: AVAILABLE });
  });

  await step("both come back in one restart, and Ray's jobs are admitted again", async () => {
    const second = await kueueNow();
    await lab.kubectl("delete -f -", definitions);
    expect(await upFrom(second, stack())).toEqual({ restarts: 1, ...ALL_AVAILABLE });
    await lab.apply(rayJob("after-return", { queue: "default" }));
    await untilAdmitted("after-return");
  });

  expect(since.failedWrites()).toEqual([]);
});

test("while Kueue is down, other Pods, Deployments and Jobs are admitted, and status fails", async () => {
  await asInstalled();
  lab.spoil();
  await lab.kubectl("scale deployment kueue-controller-manager -n kueue-system --replicas=0");
  await eventually("Kueue to stop", async () => (await lab.list("pods -n kueue-system")).length === 0);
  await lab.kubectl("run bystander --image=example.com/work:1");
  await lab.kubectl("create deployment neighbour --image=example.com/work:1");
  await lab.apply(batchJob("unqueued"));
  await untilPods(lab, "neighbour");
  expect((await lab.tryKubectl("apply -f -", batchJob("queued", { queue: "default" }))).stderr).toContain(
    "failed calling webhook",
  );
  const { status, stdout } = await lab.command("status");
  expect(status).toBe(1);
  expect(stdout).toMatch(/kueue +unwell/);
});
