import { shellPod, untilCondition } from "../../verify/jobs";
import type { VerifyStep } from "../../verify/step";

const NAME = "verify-trainjob";
const apiVersion = "trainer.kubeflow.org/v1alpha1";

export const trainJob: VerifyStep = {
  name: "trainjob",
  needs: ["trainer"],
  async run(context) {
    const { blueprint, scratch } = context;
    const metadata = { name: NAME, namespace: await scratch.own() };
    // A runtime of its own, because the shipped ones pull images of many gigabytes and may be switched off.
    const template = {
      metadata: { labels: { "trainer.kubeflow.org/trainjob-ancestor-step": "trainer" } },
      spec: { backoffLimit: 0, template: shellPod(blueprint, "node", "echo trained") },
    };
    const spec = { mlPolicy: { numNodes: 1 }, template: { spec: { replicatedJobs: [{ name: "node", template }] } } };
    await scratch.create({ apiVersion, kind: "TrainingRuntime", metadata, spec });
    const runtimeRef = { kind: "TrainingRuntime", name: NAME };
    const job = await scratch.create({ apiVersion, kind: "TrainJob", metadata, spec: { runtimeRef } });
    await untilCondition(context, job, "Complete");
    return "A TrainJob ran to completion.";
  },
};
