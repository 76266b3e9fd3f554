import { eventually } from "../rig/lab";

const queued = (queue) => (queue ? { "kueue.x-k8s.io/queue-name": queue } : {});
const container = (name, cpu) => ({
  name,
  image: "example.com/work:1",
  resources: { requests: { cpu, memory: "64Mi" } },
});

export function trainJob(
  name,
  { queue = "", cpu = "100m", runtime = "torch-distributed", namespace = "default" } = {},
) {
  const trainer = { numNodes: 1, resourcesPerNode: container("", cpu).resources };
  return {
    apiVersion: "trainer.kubeflow.org/v1alpha1",
    kind: "TrainJob",
    metadata: { name, namespace, labels: queued(queue) },
    spec: { runtimeRef: { name: runtime }, trainer },
  };
}

export function rayJob(name, { queue = "", cpu = "100m" }) {
  const headGroupSpec = { rayStartParams: {}, template: { spec: { containers: [container("head", cpu)] } } };
  const spec = {
    entrypoint: "true",
    submissionMode: "HTTPMode",
    shutdownAfterJobFinishes: true,
    rayClusterSpec: { headGroupSpec },
  };
  return {
    apiVersion: "ray.io/v1",
    kind: "RayJob",
    metadata: { name, namespace: "default", labels: queued(queue) },
    spec,
  };
}

export function pytorchJob(name, { queue = "", cpu = "100m" }) {
  const Master = { replicas: 1, template: { spec: { containers: [container("pytorch", cpu)] } } };
  return {
    apiVersion: "kubeflow.org/v1",
    kind: "PyTorchJob",
    metadata: { name, namespace: "default", labels: queued(queue) },
    spec: { pytorchReplicaSpecs: { Master } },
  };
}

export function batchJob(name, { queue = "" } = {}) {
  const template = { spec: { restartPolicy: "Never", containers: [container("work", "10m")] } };
  return {
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: { name, namespace: "default", labels: queued(queue) },
    spec: { template },
  };
}

export async function podsOf(lab, job, namespace = "default") {
  return (await lab.list(`pods -n ${namespace}`)).filter(({ metadata }) => metadata.name.startsWith(`${job}-`));
}

export function untilPods(lab, job, namespace = "default") {
  return eventually(`the pods of ${job}`, async () => (await podsOf(lab, job, namespace)).length);
}
