import type { ComponentSpec } from "../../blueprint/spec";
import { editEmbeddedJson } from "../../manifest";
import { type NoSettings, noSettings } from "../base";

const MODEL_REGISTRY = { type: "item", link: "/model-registry/", text: "Model Registry", icon: "assignment" };

export const dashboard: ComponentSpec<"Dashboard", NoSettings> = {
  id: "dashboard",
  className: "Dashboard",
  settings: noSettings,
  presets: ["all-in-one"],
  overlays: [{ path: /^applications\/(central)?dashboard\// }],
  requires: () => ["gateway", "profiles"],
  sharedNamespaces: () => ["kubeflow"],
  build(_, { upstream, enabled }) {
    const objects = upstream.objectsOf("dashboard");
    for (const { kind, data } of enabled.modelRegistry ? objects : []) {
      if (kind === "ConfigMap" && data?.links && !data.links.includes(`"${MODEL_REGISTRY.link}"`))
        editEmbeddedJson(data, "links", ({ menuLinks }) => menuLinks.push(MODEL_REGISTRY));
    }
    return { objects };
  },
  webApp: {},
};
