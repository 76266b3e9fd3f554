/** A job kind that Kueue can queue once all of its CRDs are established. */
export interface Integration {
  readonly name: string;
  readonly frameworks: readonly string[];
  readonly crds: readonly string[];
}

function kinds(name: string, group: string, queued: string[], supporting: string[] = []): Integration {
  return {
    name,
    frameworks: queued.map((kind) => `${group}/${kind}`),
    crds: [...queued, ...supporting].map((kind) => `${kind}s.${group}`),
  };
}

/** What each component offers to Kueue, by the component's key. */
export const INTEGRATIONS: readonly Integration[] = [
  kinds("jobset", "jobset.x-k8s.io", ["jobset"]),
  kinds("trainer", "trainer.kubeflow.org", ["trainjob"], ["trainingruntime", "clustertrainingruntime"]),
  kinds("kuberay", "ray.io", ["rayjob", "raycluster", "rayservice"]),
  // Not MPIJob: this operator serves it as v1, and Kueue watches v2beta1.
  kinds("trainingOperator", "kubeflow.org", ["jaxjob", "paddlejob", "pytorchjob", "tfjob", "xgboostjob"]),
];
