import { never, notYet, OK } from "../../cluster/poll";
import { idOf, type Manifest } from "../../manifest";
import { imageToRun } from "../../verify/jobs";
import type { VerifyStep } from "../../verify/step";
import { programOf } from "../base";
import { skipUnlessGuarded } from "../profiles/provides";

const VERSION = "2.44.1";
const IMAGE = `docker.io/rayproject/ray:${VERSION}-py311-cpu`;
const FOLDER = "/home/ray/job";

/** The ConfigMap that holds the script, and the RayJob. */
export function remoteTaskJob(metadata: Manifest["metadata"], image = IMAGE): [Manifest, Manifest] {
  const resources = (memory: string): object => ({ requests: { cpu: "200m", memory }, limits: { cpu: "1", memory } });
  const head = {
    containers: [
      { name: "ray-head", image, resources: resources("3Gi"), volumeMounts: [{ name: "job", mountPath: FOLDER }] },
    ],
    volumes: [{ name: "job", configMap: { name: metadata.name } }],
  };
  const worker = { containers: [{ name: "ray-worker", image, resources: resources("1Gi") }] };
  const size = { replicas: 1, minReplicas: 1, maxReplicas: 1 };
  const rayClusterSpec = {
    rayVersion: VERSION,
    headGroupSpec: { rayStartParams: { "num-cpus": "0" }, template: { spec: head } },
    workerGroupSpecs: [{ groupName: "workers", ...size, rayStartParams: {}, template: { spec: worker } }],
  };
  const spec = { entrypoint: `python ${FOLDER}/task.py`, shutdownAfterJobFinishes: true, rayClusterSpec };
  return [
    { apiVersion: "v1", kind: "ConfigMap", metadata, data: { "task.py": programOf("kuberay", "remote_task.py") } },
    { apiVersion: "ray.io/v1", kind: "RayJob", metadata, spec },
  ];
}

export const remoteTask: VerifyStep = {
  name: "ray",
  needs: ["kuberay"],
  images: [IMAGE],
  async run(context) {
    const { blueprint, cluster, scratch, until } = context;
    skipUnlessGuarded(context);
    const metadata = { name: scratch.nameFor("ray"), namespace: await scratch.own() };
    const [script, job] = remoteTaskJob(metadata, imageToRun(blueprint, IMAGE));
    for (const object of [script, job]) await scratch.create(object);
    await until({ what: `${idOf(job)} to succeed`, pods: metadata.name }, async () => {
      const live = await cluster.get(job);
      if (!live) return never("it has been deleted");
      // KubeRay learns `jobStatus` only by asking the head.
      const { jobStatus, jobDeploymentStatus: stage, message } = live.status ?? {};
      if (jobStatus === "SUCCEEDED" && stage === "Complete") return OK;
      if (/^Complete$|Failed$/.test(stage ?? "")) return never(`it failed: ${message}`);
      return notYet(stage ? `it is ${stage}` : "the operator has not taken it up");
    });
    return "A RayJob ran a task on its worker, and KubeRay saw it succeed.";
  },
};
