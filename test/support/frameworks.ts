// Real jobs, each written as its framework's documentation writes it and sent with the rights of a profile's editor.
// Each function takes a running platform and a profile's name, throws if the job fails, and removes what it made.
import { expect } from "vitest";
import { remoteTaskJob } from "../../src/components/kuberay/verify";
import { eventually } from "../rig/lab";
import { core, object } from "./objects";

const SECONDS = 420;
const read = async (lab, what) => JSON.parse(await lab.kubectl(`get ${what} -o json`));
const holds = ({ status }, type) => status?.conditions?.some((each) => each.type === type && each.status === "True");

/** kubectl in a profile, as the account of its notebooks. */
export function editorOf(lab, profile) {
  const flags = ["-n", profile, `--as=system:serviceaccount:${profile}:default-editor`];
  const kubectl = (args, input?) => lab.kubectl([...flags, ...(Array.isArray(args) ? args : args.split(" "))], input);
  const logs = (selector) => kubectl(`logs -l ${selector} --all-containers --prefix --tail=60 --ignore-errors`);
  return {
    kubectl,
    logs,
    get: (what) => read({ kubectl }, what),
    /** Makes the objects, and deletes them after `check`. A failure quotes the logs of the pods that `pods` selects. */
    async with(objects, pods, check) {
      await kubectl("create -f -", objects);
      try {
        await check();
      } catch (error: any) {
        const seen = [await kubectl("get pods"), await logs(pods).catch(String)];
        throw new Error([error.message, ...seen].join("\n"), { cause: error });
      } finally {
        await kubectl("delete --ignore-not-found --wait=false -f -", objects);
      }
    },
    /** The object, once `hasEnded` holds for it. */
    ended: (what, hasEnded) =>
      eventually(`${what} to end`, () => read({ kubectl }, what).then((live) => hasEnded(live) && live), SECONDS),
  };
}

const ALL_REDUCE = `import torch, torch.distributed as dist
dist.init_process_group("gloo")
total = torch.tensor([dist.get_rank() + 1])
dist.all_reduce(total)
print(f"rank {dist.get_rank()} has {total.item()}")
dist.destroy_process_group()`;

/** A RayJob runs a task on its worker. Its head, which runs any caller's code, answers its own profile and no other. */
export async function rayRunsATask(lab, profile, { own, foreign }) {
  const editor = editorOf(lab, profile);
  const [script, job] = remoteTaskJob({ name: "remote-task" });
  job.spec.shutdownAfterJobFinishes = false;
  await editor.with([script, job], "ray.io/is-ray-node", async () => {
    const { status } = await editor.ended("rayjob remote-task", (live) =>
      /Complete|Failed/.test(live.status?.jobDeploymentStatus),
    );
    expect(status).toMatchObject({ jobStatus: "SUCCEEDED", jobDeploymentStatus: "Complete" });
    const url = `http://${status.dashboardURL}/api/version`;
    expect(await own(url)).toContain("ray_version");
    // Its sidecar reports a connection that nothing accepts as 503, if curl has not given up by then.
    expect(await foreign(url)).toMatch(/^000$|^upstream connect error/);
  });
}

/** An experiment whose trial is a plain Job, like the web app's default template, and its script. */
export function oneTrial(name, metadata?) {
  const train = "import sys, time; time.sleep(10); print(f'loss={int(sys.argv[1]) * 2}')";
  const script = core("ConfigMap", name, { data: { "train.py": train } });
  const container = {
    name: "training-container",
    image: "docker.io/library/python:3.11",
    command: ["python3", "/opt/trial/train.py", "${trialParameters.x}"],
    volumeMounts: [{ name: "trial", mountPath: "/opt/trial" }],
  };
  const pod = {
    restartPolicy: "Never",
    containers: [container],
    volumes: [{ name: "trial", configMap: { name } }],
  };
  const spec = {
    objective: { type: "minimize", objectiveMetricName: "loss" },
    algorithm: { algorithmName: "sobol" },
    parallelTrialCount: 1,
    maxTrialCount: 1,
    maxFailedTrialCount: 1,
    parameters: [{ name: "x", parameterType: "int", feasibleSpace: { min: "1", max: "9" } }],
    trialTemplate: {
      primaryContainerName: container.name,
      trialParameters: [{ name: "x", reference: "x" }],
      trialSpec: { apiVersion: "batch/v1", kind: "Job", spec: { template: { metadata, spec: pod } } },
    },
  };
  return [script, object("kubeflow.org/v1beta1", "Experiment", name, { spec })];
}

/** The pod of a StatefulSet with a queue label waits while the queue has no room, and runs once it has. */
export async function statefulSetWaitsForItsQueue(lab, profile) {
  const editor = editorOf(lab, profile);
  const [name, apiVersion] = ["waiting-room", "kueue.x-k8s.io/v1beta2"];
  const queueOf = (cpu) => {
    const quotas = { cpu, memory: "1Gi", "ephemeral-storage": "10Gi" };
    const resources = Object.entries(quotas).map(([name, nominalQuota]) => ({ name, nominalQuota }));
    const resourceGroups = [{ coveredResources: Object.keys(quotas), flavors: [{ name, resources }] }];
    return object(apiVersion, "ClusterQueue", name, { spec: { namespaceSelector: {}, resourceGroups } });
  };
  const queues = [
    object(apiVersion, "ResourceFlavor", name),
    queueOf("0"),
    object(apiVersion, "LocalQueue", `${profile}/${name}`, { spec: { clusterQueue: name } }),
  ];
  const labels = { app: "queued" };
  const containers = [
    { name: "main", image: "busybox", command: ["sleep", "600"], resources: { requests: { cpu: "10m" } } },
  ];
  const set = object("apps/v1", "StatefulSet", "queued", {
    metadata: { labels: { "kueue.x-k8s.io/queue-name": name } },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } },
  });
  await lab.kubectl("apply --server-side -f -", queues);
  try {
    await editor.with([set], "app=queued", async () => {
      const pod = () => editor.get("pods -l app=queued").then(({ items }) => items[0]);
      const gatesOf = (live) => live.spec.schedulingGates?.map((gate) => gate.name) ?? [];
      expect(gatesOf(await eventually("its pod", pod))).toContain("kueue.x-k8s.io/admission");
      await eventually("Kueue to find no room", async () =>
        JSON.stringify(
          (await read(lab, `workloads -n ${profile}`)).items.filter(({ spec }) => spec.queueName === name),
        ).includes("insufficient quota"),
      );
      expect(gatesOf(await pod())).toContain("kueue.x-k8s.io/admission");
      await lab.kubectl("apply --server-side -f -", queueOf("1"));
      await eventually("its pod to run", async () => holds(await pod(), "Ready"), SECONDS);
    });
  } finally {
    await lab.kubectl("delete --wait=false -f -", queues);
  }
}

const WITH_KFP = `import kfp
from kfp import dsl

@dsl.component(base_image="python:3.11")
def double(number: int) -> int:
    return 2 * number

@dsl.component(base_image="python:3.11")
def check(number: int):
    assert number == 42

@dsl.pipeline
def doubling(number: int):
    check(number=double(number=number).output)

client = kfp.Client()
run = client.create_run_from_pipeline_func(doubling, {"number": 21}, namespace=client.get_user_namespace(), enable_caching=False)
print("The run is", run.wait_for_run_completion(${SECONDS}).state)
client.delete_run(run.run_id)
`;

const WITH_KUBEFLOW = `from kubeflow.trainer import CustomTrainer, TrainerClient

def train():
${ALL_REDUCE.replace(/^/gm, "    ")}

client = TrainerClient()
trainer = CustomTrainer(func=train, num_nodes=2, resources_per_node={"cpu": "100m"})
name = client.train(runtime=client.get_runtime("torch-distributed"), trainer=trainer)
try:
    print("The job is", client.wait_for_job_status(name, timeout=${SECONDS}).status)
    print(*client.get_job_logs(name), sep="\\n")
finally:
    client.delete_job(name)
`;

/** A notebook with the token that Pipelines' documentation has a pod mount. `more` goes into its container. */
export function notebookWithToken(name, more = {}) {
  const token = { path: "token", audience: "pipelines.kubeflow.org", expirationSeconds: 7200 };
  const container = {
    ...more,
    name,
    image: "ghcr.io/kubeflow/kubeflow/notebook-servers/jupyter-scipy:v1.10.0",
    // The web app cannot list a profile's notebooks while one of them requests nothing.
    resources: { requests: { cpu: "100m", memory: "256Mi" } },
    volumeMounts: [{ name: "token", mountPath: "/var/run/secrets/kubeflow/pipelines" }],
  };
  const volumes = [{ name: "token", projected: { sources: [{ serviceAccountToken: token }] } }];
  const spec = { template: { spec: { serviceAccountName: "default-editor", containers: [container], volumes } } };
  return object("kubeflow.org/v1", "Notebook", name, { spec });
}

/** Runs a script in a notebook's pod, and gives what it prints. Pipelines' SDK reads a component's source from its file. */
export function pythonIn(lab, profile, notebook, script, argument = "") {
  const shell = `cd "$(mktemp -d)" && cat >job.py && python job.py ${argument}`;
  return editorOf(lab, profile).kubectl(
    ["exec", "-i", `${notebook}-0`, "-c", notebook, "--", "sh", "-c", shell],
    script,
  );
}

/** Pipelines' SDK submits a run, one of whose tasks hands a value to the next. */
export async function pipelinesSdkWorks(lab, profile, notebook) {
  expect(await pythonIn(lab, profile, notebook, WITH_KFP)).toContain("The run is SUCCEEDED");
}

/** Trainer's SDK starts two nodes of PyTorch on the shipped runtime, which add their numbers up. */
export async function trainerSdkWorks(lab, profile, notebook) {
  expect(await pythonIn(lab, profile, notebook, WITH_KUBEFLOW)).toMatch(/The job is Complete[^]*rank 0 has 3/);
}
