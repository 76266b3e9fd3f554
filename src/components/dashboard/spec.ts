import type { WorkloadSpec } from "../../edits/workload";
import { containersOf, podSpecOf, setEnv } from "../../manifest";
import { revoke, type MemberSpec } from "../base";
import { guardPodDefaults, isOfPodDefaults, POD_DEFAULTS_WORKLOADS } from "../notebooks/provides";
import { guardDashboard, PORT } from "./access";
import { addLinks, dropDeadLinks } from "./links";
import { type DashboardConfig, dashboardSchema, type DashboardSettings } from "./settings";
import { otherTeams, registration } from "./verify";

const SERVER: WorkloadSpec = {
  replicas: "stateless",
  metrics: { port: PORT, path: "/prometheus/metrics", isShared: true },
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
    const containers = objects.flatMap((object) => containersOf(podSpecOf(object)));
    // Upstream gives this variable the name of a parameter, and not its value.
    for (const container of common.monitoring ? containers : []) setEnv(container, "COLLECT_METRICS", "true");
    objects.push(...guardDashboard(objects, enabled));
    // The dashboard's server does not use these rights, and with them it could read every credential of the platform.
    for (const role of Object.keys(WORKLOADS)) revoke(objects, role, "secrets", "pods/exec");
    // PodDefaults come with the dashboard in a release that has neither Notebooks nor Workspaces.
    objects.push(...guardPodDefaults(objects.filter(isOfPodDefaults)));
    // The links are the user's text, which no common setting may rewrite.
    const finish = (): void => {
      addLinks(objects, settings, enabled);
      dropDeadLinks(objects, context);
    };
    return { objects, finish };
  },
  workloads: { ...WORKLOADS, ...POD_DEFAULTS_WORKLOADS },
  webApp: {},
  verify: [registration, otherTeams],
};
