import { conditionOf } from "../../cluster/cluster";
import { shellPod, untilCondition } from "../../verify/jobs";
import type { VerifyStep } from "../../verify/step";
import { kueueObject, localQueue } from "./provides";
import { QUEUE_LABEL } from "./webhooks";

export const queue: VerifyStep = {
  name: "queue",
  needs: ["kueue"],
  async run(context) {
    const { blueprint, cluster, scratch } = context;
    const [name, namespace] = [scratch.nameFor("queue"), await scratch.own()];
    // A queue of its own, so that the job neither waits behind users' jobs nor takes their quota.
    const resources = [
      { name: "cpu", nominalQuota: "1" },
      { name: "memory", nominalQuota: "1Gi" },
    ];
    const flavor = await scratch.provide(kueueObject("ResourceFlavor", scratch.name, {}));
    await scratch.provide(
      kueueObject("ClusterQueue", scratch.name, {
        namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": namespace } },
        resourceGroups: [{ coveredResources: ["cpu", "memory"], flavors: [{ name: scratch.name, resources }] }],
      }),
    );
    const job = await scratch.create({
      apiVersion: "batch/v1",
      kind: "Job",
      metadata: { name, namespace, labels: { [QUEUE_LABEL]: name } },
      spec: { backoffLimit: 0, template: shellPod(blueprint, "job", "echo queued") },
    });
    // The job's queue is made only afterwards, so that nothing can have admitted it yet.
    if (!(await cluster.get(job))?.spec.suspend) throw new Error("A job started before Kueue had admitted it.");
    await scratch.provide(localQueue(name, namespace, scratch.name));
    await untilCondition(context, job, "Complete");
    const workloads = await cluster.list({ apiVersion: flavor.apiVersion, kind: "Workload" }, namespace);
    const own = workloads.filter(({ spec }) => spec.queueName === name);
    if (!own.some((workload) => conditionOf(workload, "Admitted")?.status === "True"))
      throw new Error("The job finished, but Kueue has no admitted Workload for it.");
    return "Kueue held a job back until its queue admitted it, and it then completed.";
  },
};
