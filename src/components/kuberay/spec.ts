import { jobOperator, type JobOperatorSpec } from "../base";

export const kuberay: JobOperatorSpec<"KubeRay"> = jobOperator({
  id: "kuberay",
  className: "KubeRay",
  overlays: [{ path: /^experimental\/ray\// }],
  optionalOverlays: ["experimental/ray/kuberay-operator/overlays/kubeflow"],
});
