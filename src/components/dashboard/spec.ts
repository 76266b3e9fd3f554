import type { WorkloadSpec } from "../../edits/workload";
import { containersOf, findObject, podSpecOf, setEnv } from "../../manifest";
import { mustFind, revoke, type MemberSpec } from "../base";
import { profilesIn } from "../profiles/provides";
import { addLinks, dropDeadLinks } from "./links";
import { offerSelfService } from "./self-service";
import { type DashboardConfig, dashboardSchema, type DashboardSettings } from "./settings";
import { registration } from "./verify";

const SERVER: WorkloadSpec = {
  replicas: "stateless",
  metrics: { port: 8082, path: "/prometheus/metrics", isShared: true },
};
const WORKLOADS = { centraldashboard: SERVER, dashboard: SERVER };

export const dashboard: MemberSpec<"Dashboard", DashboardSettings, DashboardConfig> = {
  id: "dashboard",
  className: "Dashboard",
  settings: dashboardSchema,
  presets: ["all-in-one"],
  source: { overlays: [{ path: /^applications\/(central)?dashboard\// }] },
  requires: () => ["gateway", "profiles"],
  sharedNamespaces: () => ["kubeflow"],
  build(settings, context) {
    const { upstream, enabled, common } = context;
    const objects = upstream.objectsOf("dashboard");
    addLinks(objects, settings, enabled);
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
    return { objects, finish: () => dropDeadLinks(objects, context) };
  },
  workloads: WORKLOADS,
  webApp: {},
  verify: [registration],
};
