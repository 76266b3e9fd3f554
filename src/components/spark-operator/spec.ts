import type { ComponentSpec } from "../../blueprint/spec";
import { type NoSettings, noSettings } from "../base";

export const sparkOperator: ComponentSpec<"SparkOperator", NoSettings> = {
  id: "sparkOperator",
  className: "SparkOperator",
  settings: noSettings,
  presets: ["all-in-one"],
  overlays: [{ path: /^applications\/spark\// }],
  sharedNamespaces: () => ["kubeflow"],
  workloads: {
    "spark-operator-controller": { replicas: "elected", metrics: { port: 8080 } },
    "spark-operator-webhook": { replicas: "elected", metrics: { port: 8080 } },
  },
  build: (_, { upstream }) => ({ objects: upstream.objectsOf("sparkOperator") }),
};
