import { jobOperator, type JobOperatorSpec } from "../base";

export const trainingOperator: JobOperatorSpec<"TrainingOperator"> = jobOperator({
  id: "trainingOperator",
  className: "TrainingOperator",
  overlays: [{ path: /^applications\/training-operator\// }],
  optionalOverlays: ["applications/training-operator/upstream/overlays/kubeflow"],
});
