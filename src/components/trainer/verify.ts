import { named } from "../../cluster/cluster";
import { seesWhatItNames } from "../../cluster/probe";
import type { Manifest } from "../../manifest";
import { shellPod, untilCondition } from "../../verify/jobs";
import type { VerifyContext, VerifyStep } from "../../verify/step";
import { programOf } from "../base";

const apiVersion = "trainer.kubeflow.org/v1alpha1";
const SHIPPED = named({ apiVersion, kind: "ClusterTrainingRuntime" }, "torch-distributed");

/** The shipped runtime where the cluster has it, and else one like it, which the run installs as an administrator would. */
async function torchRuntime({ blueprint, cluster, scratch }: VerifyContext): Promise<Manifest> {
  const shipped = await cluster.get(SHIPPED);
  if (shipped) return shipped;
  const template = {
    metadata: { labels: { "trainer.kubeflow.org/trainjob-ancestor-step": "trainer" } },
    spec: { backoffLimit: 0, template: shellPod(blueprint, "node", "") },
  };
  const spec = { mlPolicy: { torch: {} }, template: { spec: { replicatedJobs: [{ name: "node", template }] } } };
  return scratch.provide({ ...SHIPPED, metadata: { name: scratch.name }, spec });
}

export const trainJob: VerifyStep = {
  name: "trainjob",
  needs: ["trainer"],
  async run(context) {
    const { blueprint, cluster, scratch, until } = context;
    const metadata = { name: scratch.nameFor("trainjob"), namespace: await scratch.own() };
    const runtimeRef = { name: (await torchRuntime(context)).metadata.name };
    // The job brings a small image, as a user's may, because the runtime's own is many gigabytes.
    const [{ image, command, resources }] = shellPod(blueprint, "node", programOf("trainer", "meet.sh")).spec
      .containers;
    const env = [{ name: "POD_IP", valueFrom: { fieldRef: { fieldPath: "status.podIP" } } }];
    const trainer = { numNodes: 2, image, command, env, resourcesPerNode: resources };
    const job = { apiVersion, kind: "TrainJob", metadata, spec: { runtimeRef, trainer } };
    await until({ what: "Trainer's webhook to see the runtime" }, () => seesWhatItNames(cluster, job));
    await untilCondition(context, await scratch.create(job), "Complete");
    return `The two nodes of a TrainJob on ${runtimeRef.name} called each other, and it completed.`;
  },
};
