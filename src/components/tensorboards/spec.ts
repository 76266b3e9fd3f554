import type { ComponentSpec } from "../../blueprint/spec";
import { type NoSettings, noSettings } from "../base";

export const tensorboards: ComponentSpec<"Tensorboards", NoSettings> = {
  id: "tensorboards",
  className: "Tensorboards",
  settings: noSettings,
  presets: ["all-in-one"],
  overlays: [
    { path: /^applications\/tensorboard\// },
    { path: /^applications\/notebooks-v1\//, names: /^tensorboard/ },
  ],
  requires: () => ["gateway"],
  sharedNamespaces: () => ["kubeflow"],
  build: (_, { upstream }) => ({ objects: upstream.objectsOf("tensorboards") }),
  webApp: { listPath: (namespace) => `/tensorboards/api/namespaces/${namespace}/tensorboards` },
};
