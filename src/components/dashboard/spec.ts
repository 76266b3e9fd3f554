import type { WorkloadSpec } from "../../edits/workload";
import { containersOf, editEmbeddedJson, findObject, podSpecOf, setEnv } from "../../manifest";
import { mustFind, type NoSettings, noSettings, revoke, type MemberSpec } from "../base";
import { profilesIn } from "../profiles/provides";
import { offerSelfService } from "./self-service";
import { registration } from "./verify";

const MODEL_REGISTRY = { type: "item", link: "/model-registry/", text: "Model Registry", icon: "assignment" };

const SERVER: WorkloadSpec = {
  replicas: "stateless",
  metrics: { port: 8082, path: "/prometheus/metrics", isShared: true },
};
const WORKLOADS = { centraldashboard: SERVER, dashboard: SERVER };

export const dashboard: MemberSpec<"Dashboard", NoSettings> = {
  id: "dashboard",
  className: "Dashboard",
  settings: noSettings,
  presets: ["all-in-one"],
  source: { overlays: [{ path: /^applications\/(central)?dashboard\// }] },
  requires: () => ["gateway", "profiles"],
  sharedNamespaces: () => ["kubeflow"],
  build(_, { upstream, enabled, common }) {
    const objects = upstream.objectsOf("dashboard");
    for (const { kind, data } of enabled.modelRegistry ? objects : []) {
      if (kind === "ConfigMap" && data?.links && !data.links.includes(`"${MODEL_REGISTRY.link}"`))
        editEmbeddedJson(data, "links", ({ menuLinks }) => menuLinks.push(MODEL_REGISTRY));
    }
    const containers = objects.flatMap((object) => containersOf(podSpecOf(object)));
    // Upstream gives this variable the name of a parameter, and not its value.
    for (const container of common.monitoring ? containers : []) setEnv(container, "COLLECT_METRICS", "true");
    if (profilesIn(enabled)?.selfService)
      objects.push(
        offerSelfService(
          findObject(objects, "Deployment", "dashboard") ?? mustFind(objects, "Deployment", "centraldashboard"),
        ),
      );
    // The dashboard's server does not use these rights, and with them it could read every credential of the platform.
    for (const role of Object.keys(WORKLOADS)) revoke(objects, role, "secrets", "pods/exec");
    return { objects };
  },
  workloads: WORKLOADS,
  webApp: {},
  verify: [registration],
};
