import { type NoSettings, noSettings, openToUsers, type MemberSpec } from "../base";
import { shuffle } from "./verify";

export const sparkOperator: MemberSpec<"SparkOperator", NoSettings> = {
  id: "sparkOperator",
  className: "SparkOperator",
  settings: noSettings,
  presets: ["all-in-one"],
  source: { overlays: [{ path: /^applications\/spark\// }] },
  sharedNamespaces: () => ["kubeflow"],
  workloads: {
    "spark-operator-controller": { replicas: "elected", metrics: { port: 8080 } },
    "spark-operator-webhook": { replicas: "elected", metrics: { port: 8080 } },
  },
  build(_, { upstream }) {
    const objects = upstream.objectsOf("sparkOperator");
    openToUsers(objects, "sparkconnects.sparkoperator.k8s.io");
    return { objects };
  },
  verify: [shuffle],
};
