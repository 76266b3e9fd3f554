import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { batchJob, podsOf, pytorchJob, rayJob, trainJob, untilPods } from "../../support/jobs";
import { CONTROLLERS, eventually, Lab } from "../../rig/lab";
import { pythonWith } from "../../support/python";
import { command, fileOf, succeed } from "../../support/run";

const stack = (components, cpu = 1) => ({
  preset: "batch",
  crdDescriptions: false,
  components: { kueue: { defaultQueue: { cpu, memory: "8Gi" } }, ...components },
});
const alone = { trainer: false, kuberay: false, trainingOperator: false };
let lab: Lab;
let python;

beforeAll(async () => {
  python = await pythonWith("kubeflow-sdk", "kubeflow==0.4.*");
  lab = await Lab.start(CONTROLLERS.batch);
});
afterAll(() => lab?.stop());

const workloadOf = async (job) =>
  (await lab.list("workloads")).find(({ metadata }) => metadata.ownerReferences[0].name === job);
const conditionOf = async (job, type) =>
  (await workloadOf(job))?.status?.conditions?.find((condition) => condition.type === type);
const untilAdmitted = (job) =>
  eventually(`the admission of ${job}`, async () => (await conditionOf(job, "Admitted"))?.status === "True");

describe("Kueue restarts exactly when an integration arrives", () => {
  let pod;
  let operatorDefinitions;

  /** Runs `up`, and returns the conditions and how many times Kueue has been replaced or has restarted since. */
  async function step(components) {
    await lab.up(stack(components));
    const pods = (await lab.list("pods -n kueue-system")).filter(({ metadata }) => !metadata.deletionTimestamp);
    expect(pods).toHaveLength(1);
    const revision = Number(
      (await lab.get("deployment kueue-controller-manager -n kueue-system")).metadata.annotations[
        "deployment.kubernetes.io/revision"
      ],
    );
    const now = { uid: pods[0].metadata.uid, count: revision + pods[0].status.containerStatuses[0].restartCount };
    const restarts = pod && (now.uid === pod.uid ? now.count - pod.count : Math.max(1, revision - pod.revision));
    pod = { ...now, revision };
    return { restarts, ...(await lab.outputs()).integrations };
  }

  test("Kueue alone", async () => {
    expect(await step(alone)).toMatchObject({
      kuberay: { status: false, reason: "NotEnabled" },
      trainer: { status: false },
    });
  });

  test("Ray added", async () => {
    expect(await step({ ...alone, kuberay: true })).toMatchObject({
      restarts: 1,
      kuberay: { status: true, reason: "Available", missingCrds: [] },
    });
  });

  test("no change", async () => {
    const writes = lab.writes().length;
    expect(await step({ ...alone, kuberay: true })).toMatchObject({ restarts: 0, kuberay: { status: true } });
    expect(lab.writes()).toHaveLength(writes);
  });

  test("Ray removed, and other jobs are still admitted", async () => {
    const missingCrds = ["rayjobs.ray.io", "rayclusters.ray.io", "rayservices.ray.io"];
    expect(await step(alone)).toMatchObject({ restarts: 0, kuberay: { status: false, missingCrds } });
    await lab.apply(batchJob("after-removal", { queue: "default" }));
    await untilAdmitted("after-removal");
    await lab.kubectl("delete job after-removal");
  });

  test("Ray back", async () => {
    expect(await step({ ...alone, kuberay: true })).toMatchObject({ restarts: 1, kuberay: { status: true } });
  });

  test("one Training Operator CRD, installed by somebody else", async () => {
    const { items } = JSON.parse(
      (await succeed(command(["render", "--json", "--config", fileOf({ preset: "batch" })]))).stdout,
    );
    operatorDefinitions = items.filter(({ spec }) => spec?.group === "kubeflow.org");
    await lab.apply(operatorDefinitions.filter(({ spec }) => spec.names.kind === "PyTorchJob"));
    const { restarts, trainingOperator } = await step({ ...alone, kuberay: true, trainingOperator: { existing: {} } });
    expect(restarts).toBe(0);
    expect(trainingOperator.status).toBe(false);
    expect(trainingOperator.reason).toBe("CrdsMissing");
    expect(trainingOperator.missingCrds).toHaveLength(4);
  });

  test("all of them", async () => {
    await lab.apply(operatorDefinitions);
    const result = await step({ ...alone, kuberay: true, trainingOperator: { existing: {} } });
    expect(result).toMatchObject({ restarts: 1, trainingOperator: { status: true }, kuberay: { status: true } });
    await lab.kubectl("delete -f -", operatorDefinitions);
  });

  test("the whole stack, in one more restart", async () => {
    expect(await step({})).toMatchObject({
      restarts: 1,
      trainer: { status: true },
      jobset: { status: true },
      trainingOperator: { status: true },
    });
    await lab.expectNoChanges();
  });
});

describe("quota", () => {
  const kinds = { train: trainJob, ray: rayJob, torch: pytorchJob };
  const send = (size, cpu) =>
    lab.apply(Object.entries(kinds).map(([kind, make]) => make(`${size}-${kind}`, { queue: "default", cpu })));

  test("a TrainJob, a RayJob and a PyTorchJob within quota are admitted and get pods", async () => {
    await send("small", "100m");
    for (const kind of Object.keys(kinds)) {
      await untilAdmitted(`small-${kind}`);
      expect(await untilPods(lab, `small-${kind}`)).toBeGreaterThan(0);
    }
  });

  test("over quota they stay suspended", async () => {
    await send("large", "2");
    for (const kind of Object.keys(kinds)) {
      const refusal = await eventually("Kueue's verdict", () => conditionOf(`large-${kind}`, "QuotaReserved"));
      expect(refusal.status).toBe("False");
      expect(await podsOf(lab, `large-${kind}`)).toEqual([]);
    }
  });

  test("they start when pulumi up raises the quota", async () => {
    await lab.up(stack({}, 16));
    for (const kind of Object.keys(kinds)) expect(await untilPods(lab, `large-${kind}`)).toBeGreaterThan(0);
  });
});

test("the Python SDK lists the runtimes and submits a TrainJob", async () => {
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
  const { steps } = await lab.verify(["--only", "trainjob,queue"]);
  expect(steps).toEqual({ trainjob: "passed", queue: "passed" });
  expect(await lab.kubectl("get namespaces,clusterqueues,resourceflavors")).not.toContain("kubeflow-verify");
});

test("removing Ray is refused while a RayJob exists, before anything is removed", async () => {
  const deletes = lab.writes(["delete"]).length;
  const { status, output } = await lab.tryUp(stack({ kuberay: false }, 16));
  expect(status).not.toBe(0);
  expect(lab.writes(["delete"])).toHaveLength(deletes);
  expect(output).toMatch(/would delete CustomResourceDefinition\/rayjobs.ray.io.*RayJob\/default\/small-ray/);
  lab.configure(stack({}, 16));
});

test("status reports health, conditions and users' objects", async () => {
  const report = JSON.parse((await succeed(lab.command("status", "--json"))).stdout);
  expect(report).toMatchObject({ healthy: true, integrations: { kuberay: { status: true } } });
  const ids = report.usersObjects.map(({ id }) => id);
  expect(ids).toContain("TrainJob/default/small-train");
  expect(ids.filter((id) => id.startsWith("ReplicaSet/"))).toEqual([]);
});

test("while Kueue is down, other Pods, Deployments and Jobs are admitted, and status fails", async () => {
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

test("no write failed in any of these runs", () => {
  expect(lab.failedWrites()).toEqual([]);
});
