import { jobOperator, type JobOperatorSpec } from "../base";

export const kuberay: JobOperatorSpec<"KubeRay"> = jobOperator({
  id: "kuberay",
  className: "KubeRay",
  overlays: [{ path: /^experimental\/ray\// }],
  workloads: {
    "kuberay-operator": { replicas: "elected", metrics: { port: 8080 } },
  },
  optionalOverlays: ["experimental/ray/kuberay-operator/overlays/kubeflow"],
});
