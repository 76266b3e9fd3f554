import { type NoSettings, noSettings, type MemberSpec } from "../base";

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
  build: (_, { upstream }) => ({ objects: upstream.objectsOf("sparkOperator") }),
};
