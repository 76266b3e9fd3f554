import type { ComponentSpec, WorkloadSpec } from "../../blueprint/spec";
import { containersOf, editEmbeddedJson, podSpecOf, setEnv } from "../../manifest";
import { type NoSettings, noSettings } from "../base";

const MODEL_REGISTRY = { type: "item", link: "/model-registry/", text: "Model Registry", icon: "assignment" };

const SERVER: WorkloadSpec = {
  replicas: "stateless",
  metrics: { port: 8082, path: "/prometheus/metrics", isShared: true },
};

export const dashboard: ComponentSpec<"Dashboard", NoSettings> = {
  id: "dashboard",
  className: "Dashboard",
  settings: noSettings,
  presets: ["all-in-one"],
  overlays: [{ path: /^applications\/(central)?dashboard\// }],
  requires: () => ["gateway", "profiles"],
  sharedNamespaces: () => ["kubeflow"],
  build(_, { upstream, enabled, common }) {
    const objects = upstream.objectsOf("dashboard");
    for (const { kind, data } of enabled.modelRegistry ? objects : []) {
      if (kind === "ConfigMap" && data?.links && !data.links.includes(`"${MODEL_REGISTRY.link}"`))
        editEmbeddedJson(data, "links", ({ menuLinks }) => menuLinks.push(MODEL_REGISTRY));
    }
    // Upstream gives this variable the name of a parameter, and not its value.
    for (const container of common.monitoring ? objects.flatMap((object) => containersOf(podSpecOf(object))) : [])
      setEnv(container, "COLLECT_METRICS", "true");
    return { objects };
  },
  workloads: {
    centraldashboard: SERVER,
    dashboard: SERVER,
  },
  webApp: {},
};
