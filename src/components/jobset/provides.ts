/** The label of a JobSet's pods, and so of a TrainJob's on any runtime. */
export const JOBSET_POD = "jobset.sigs.k8s.io/jobset-name";
