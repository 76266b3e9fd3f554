import { jobOperator, type JobOperatorSpec } from "../base";

export const trainingOperator: JobOperatorSpec<"TrainingOperator"> = jobOperator({
  id: "trainingOperator",
  className: "TrainingOperator",
  overlays: [{ path: /^applications\/training-operator\// }],
  workloads: {
    "training-operator": { replicas: { flag: "--leader-elect" }, metrics: { port: 8080 } },
  },
  optionalOverlays: ["applications/training-operator/upstream/overlays/kubeflow"],
});
