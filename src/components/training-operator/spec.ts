import { jobOperator, type JobOperatorSpec } from "../base/job-operator";

export const trainingOperator: JobOperatorSpec<"TrainingOperator"> = jobOperator({
  id: "trainingOperator",
  className: "TrainingOperator",
  overlays: [{ path: /^applications\/training-operator\// }],
  optionalOverlays: ["applications/training-operator/upstream/overlays/kubeflow"],
});
