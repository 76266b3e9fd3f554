import type { ComponentSpec } from "../../blueprint/spec";
import { type NoSettings, noSettings } from "../base";

export const sparkOperator: ComponentSpec<"SparkOperator", NoSettings> = {
  id: "sparkOperator",
  className: "SparkOperator",
  settings: noSettings,
  presets: ["all-in-one"],
  overlays: [{ path: /^applications\/spark\// }],
  sharedNamespaces: () => ["kubeflow"],
  build: (_, { upstream }) => ({ objects: upstream.objectsOf("sparkOperator") }),
};
