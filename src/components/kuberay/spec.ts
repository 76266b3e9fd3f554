import { jobOperator, type JobOperatorSpec } from "../base";
import { remoteTask } from "./verify";

export const kuberay: JobOperatorSpec<"KubeRay"> = jobOperator({
  id: "kuberay",
  className: "KubeRay",
  source: {
    overlays: [{ path: /^experimental\/ray\// }],
    optionalOverlays: ["experimental/ray/kuberay-operator/overlays/kubeflow"],
  },
  workloads: {
    "kuberay-operator": { replicas: "elected", metrics: { port: 8080 } },
  },
  verify: [remoteTask],
});
