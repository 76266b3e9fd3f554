// Settings that would take a profile out from behind its walls.
import type { Common } from "../../config/common";
import { refuseUnless } from "../../config/unsafe";
import { idOf, type Labels, type Manifest, namespaceLabelsOf, needsFilling, readEmbeddedYaml } from "../../manifest";
import { INJECTED } from "./provides";
import type { ProfilesConfig } from "./settings";

const ENFORCE = "pod-security.kubernetes.io/enforce";
/** `baseline` has refused an unconfined seccomp profile since this minor version of Kubernetes. */
const OLDEST_POLICY = 19;
/** With these a pod counts as guarded by its sidecar, while some requests or all pass by it. */
const PAST_THE_SIDECAR = [
  INJECTED,
  "sidecar.istio.io/status",
  "sidecar.istio.io/interceptionMode",
  "traffic.sidecar.istio.io/includeInboundPorts",
  "traffic.sidecar.istio.io/excludeInboundPorts",
];

/** A value that is not known yet may turn out to do so. */
function liftsPodSecurity([key, value]: [string, string]): boolean {
  if (key === ENFORCE) return !["baseline", "restricted"].includes(value);
  if (key === `${ENFORCE}-version`)
    return needsFilling(value) || Number(/^v1\.(\d+)$/.exec(value)?.[1]) < OLDEST_POLICY;
  return key === "openshift.io/run-level";
}

function refuseLabels(labels: Labels, where: (key: string) => string, common: Common): void {
  for (const [key] of Object.entries(labels).filter(liftsPodSecurity))
    refuseUnless(
      common,
      "privilegedProfile",
      `${where(key)} can lift Pod Security, so that the team's pods could take over their node, and every other team's pods on it.`,
      `Remove it. ${ENFORCE} may be baseline or restricted.`,
    );
}

export function refusePrivileges({ profiles: listed = [], defaults = {} }: ProfilesConfig, common: Common): void {
  const teams = [...listed.map((team, at) => [`profiles[${at}]`, team] as const), ["defaults", defaults] as const];
  for (const [path, { labels = {}, podDefaults = [] }] of teams) {
    refuseLabels(labels, (key) => `components.profiles.${path}.labels["${key}"]:`, common);
    podDefaults.forEach(({ spec }, at) => {
      const key = PAST_THE_SIDECAR.find((each) => [spec.labels, spec.annotations].some((map) => each in Object(map)));
      if (!key) return;
      refuseUnless(
        common,
        "privilegedProfile",
        `components.profiles.${path}.podDefaults[${at}]: ${key} lets requests pass by a pod's sidecar, so that anybody who has logged in could open it.`,
        "Remove it.",
      );
    });
  }
}

/** The same labels can come from a patch or a fork: on one Profile, or among those that the controller gives to all. */
export function refuseEditedPrivileges(objects: readonly Manifest[], common: Common): void {
  for (const profile of objects.filter(({ kind }) => kind === "Profile"))
    refuseLabels(namespaceLabelsOf(profile), (key) => `Profile/${profile.metadata.name}: its label ${key}`, common);
  // The releases give this ConfigMap different names.
  for (const map of objects.filter(({ kind, data }) => kind === "ConfigMap" && data?.["namespace-labels.yaml"]))
    refuseLabels(
      readEmbeddedYaml(map.data, "namespace-labels.yaml") ?? {},
      (key) => `${idOf(map)}: the label ${key}, which every profile gets,`,
      common,
    );
}
