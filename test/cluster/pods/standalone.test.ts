import { expect, test } from "vitest";
import { eventually } from "../../rig/lab";
import { labIn, step } from "../../rig/world";
import { trainJob, untilPods } from "../../support/jobs";
import { rendered } from "../../support/rendered";
import { only } from "../../support/upstream";

const lab = labIn("pods");

const MANAGER = "kubeflow-trainer-controller-manager";
const pod = { spec: { containers: [{ name: "main", image: "example.com/work:1" }] } };
const spec = { template: { spec: { replicatedJobs: [{ name: "work", template: { spec: { template: pod } } }] } } };

// The user's own runtime follows the manager directly, on a provider that does not upsert.
const program = `
  const provider = new k8s.Provider("cluster", { enableServerSideApply: false });
  const options = { provider };
  const crds = new kf.TrainerCrds("crds", { version: "2.2", crdDescriptions: false }, options);
  const jobset = kf.JobSet.existing({ namespace: "jobs" });
  const manager = new kf.TrainerManager("manager", { crds, jobset, namespace: "training" }, options);
  const runtimes = new kf.TrainingRuntimes("runtimes", { manager, runtimes: ["torch-distributed"] });
  new k8s.apiextensions.CustomResource("job", ${JSON.stringify(trainJob("own"))}, { provider, dependsOn: [runtimes] });
  new k8s.apiextensions.CustomResource("runtime", {
    apiVersion: "trainer.kubeflow.org/v1alpha1", kind: "TrainingRuntime", metadata: { name: "bare", namespace: "default" }, spec: ${JSON.stringify(spec)},
  }, { provider, dependsOn: [manager] });`;

async function installJobSetByKubectl() {
  await lab.apply(await rendered({ components: only({ jobset: { namespace: "jobs", version: "0.11" } }) }));
  await eventually("JobSet", async () => {
    // A change to its pod makes the kubelet mount the certificate that JobSet has written, which else takes minutes.
    await lab.tryKubectl(`annotate pods --all -n jobs --overwrite seen=${Date.now()}`);
    const wait = "wait deployment --all -n jobs --for=condition=Available --timeout=3s";
    return (await lab.tryKubectl(wait)).status === 0;
  });
}

test("Trainer 2.2 installs piece by piece over a JobSet that exists, and only once it does", async () => {
  await lab.from();
  lab.useProgram(program);

  await step("a JobSet that is said to exist is verified first", async () => {
    expect((await lab.pulumi("up", "--yes")).output).toContain(
      "jobset is said to exist, but the cluster lacks CustomResourceDefinition/jobsets.jobset.x-k8s.io",
    );
    expect(lab.writes()).toEqual([]);
  });

  await step("somebody else installs JobSet", installJobSetByKubectl);

  await step("dependsOn waits until Trainer's webhook answers", async () => {
    const { lifted } = await lab.refuseUntilAfterReady("training", MANAGER, 9443, 8);
    const { output } = await lab.up();
    await lifted;
    expect(output).toMatch(/Waiting for the webhook .*connection refused/);
    expect(lab.failedWrites()).toEqual([]);
    await untilPods(lab, "own");
    const { containers } = (await lab.get(`deployment ${MANAGER} -n training`)).spec.template.spec;
    expect(containers[0].image, "the manager has the version of its CRDs").toMatch(/:v2\.2\.\d+$/);
  });
});
