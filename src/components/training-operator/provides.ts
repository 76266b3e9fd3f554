/** The label of the pods of a PyTorchJob, and of Training Operator's other kinds. */
export const TRAINING_POD = "training.kubeflow.org/job-name";
