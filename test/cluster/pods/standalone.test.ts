import { afterAll, beforeAll, expect, test } from "vitest";
import { trainJob, untilPods } from "../../support/jobs";
import { Lab } from "../../rig/lab";
import { command, fileOf, succeed } from "../../support/run";
import { only } from "../../support/upstream";

let lab: Lab;
beforeAll(async () => {
  lab = await Lab.start(["trainer-2.2", "jobset"]);
  lab.useProgram(program);
});
afterAll(() => lab?.stop());

const rendered = async (components) =>
  JSON.parse(
    (await succeed(command(["render", "--json", "--config", fileOf({ components: only(components) })]))).stdout,
  ).items;

const pod = { spec: { containers: [{ name: "main", image: "example.com/work:1" }] } };
const spec = { template: { spec: { replicatedJobs: [{ name: "work", template: { spec: { template: pod } } }] } } };

// The user's own runtime follows the manager directly, on a provider that does not upsert.
const program = `
  const provider = new k8s.Provider("cluster", { enableServerSideApply: false });
  const options = { provider };
  const crds = new kf.TrainerCrds("crds", { version: "2.2" }, options);
  const manager = new kf.TrainerManager("manager", { crds, jobset: kf.JobSet.existing({ namespace: "jobs" }) }, options);
  const runtimes = new kf.TrainingRuntimes("runtimes", { manager, runtimes: ["torch-distributed"] });
  new k8s.apiextensions.CustomResource("job", ${JSON.stringify(trainJob("own"))}, { provider, dependsOn: [runtimes] });
  new k8s.apiextensions.CustomResource("runtime", {
    apiVersion: "trainer.kubeflow.org/v1alpha1", kind: "TrainingRuntime", metadata: { name: "bare", namespace: "default" }, spec: ${JSON.stringify(spec)},
  }, { provider, dependsOn: [manager] });`;

test("a JobSet that is said to exist is verified first", async () => {
  const { output } = await lab.pulumi("up", "--yes");
  expect(output).toContain(
    "jobset is said to exist, but the cluster lacks CustomResourceDefinition/jobsets.jobset.x-k8s.io",
  );
  expect(lab.writes()).toEqual([]);
});

test("Trainer 2.2 installs piece by piece over it, and dependsOn waits until its webhook answers", async () => {
  await lab.apply(await rendered({ jobset: { namespace: "jobs", version: "0.11" } }));
  await lab.kubectl("wait deployment --all -n jobs --for=condition=Available --timeout=200s");
  const { lifted } = await lab.refuseUntilAfterReady(
    "kubeflow-system",
    "kubeflow-trainer-controller-manager",
    9443,
    10,
  );
  await lab.up();
  await lifted;
  await untilPods(lab, "own");
  expect(lab.failedWrites()).toEqual([]);
});

test("Trainer 2.3 passes the API server's validation, and its pods Pod Security restricted", async () => {
  const objects = await rendered({ jobset: true, trainer: { version: "2.3" } });
  const pods = objects
    .filter(({ kind }) => kind === "Deployment")
    .map(({ metadata, spec }) => ({
      apiVersion: "v1",
      kind: "Pod",
      metadata,
      spec: { ...spec.template.spec, serviceAccountName: "default" },
    }));
  await lab.kubectl(
    "apply --server-side --force-conflicts -f -",
    objects.filter(({ kind }) => kind === "CustomResourceDefinition"),
  );
  const renamed = objects.map((object) =>
    object.kind === "Deployment"
      ? { ...object, metadata: { ...object.metadata, name: `${object.metadata.name}-next` } }
      : object,
  );
  const output = await lab.kubectl("apply --server-side --force-conflicts --dry-run=server -f -", [
    ...renamed,
    ...pods,
  ]);
  expect(output.trim().split("\n")).toHaveLength(objects.length + 2);
});
