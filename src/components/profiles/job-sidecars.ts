// The injector of an existing mesh is not the library's to change. So a webhook that is called before it labels jobs' pods.
import type { BuildResult, EnabledComponents } from "../../blueprint/spec";
import { indent } from "../../errors";
import { toYaml } from "../../manifest";
import { INJECT } from "../../plan/injection";
import { istioIn, JOB_PODS, selectorsOfJobPods } from "../istio/provides";
import { podWebhookObjects } from "./pod-webhook";
import { PROFILE_LABELS } from "./provides";

export const JOB_LABELLER = "jobs-without-sidecar";

/** Configurations are called in the order of their names, and Katib's must have labelled a trial's pod by now. */
const CONFIGURATION = "before-istio.sidecars.kubeflow.org";

/** Each pod that it is called for has labels. */
const PATCH = [{ op: "add", path: `/metadata/labels/${INJECT.replace("/", "~1")}`, value: "false" }];

export function leaveJobsOutOfExistingMesh(enabled: EnabledComponents): Pick<BuildResult, "objects" | "warnings"> {
  if (!istioIn(enabled)?.existing) return { objects: [] };
  if (!enabled.certManager) return { objects: [], warnings: askMeshOwner(enabled) };
  // A pod that says whether it wants a sidecar is left as it is.
  const entries = Object.entries(JOB_PODS).map(([id, key]) => ({
    name: `${id.toLowerCase()}.${JOB_LABELLER}.kubeflow.org`,
    // A pod that started with a sidecar would hang, whereas its controller makes a refused one again.
    failurePolicy: "Fail",
    namespaceSelector: { matchLabels: { ...PROFILE_LABELS } },
    objectSelector: {
      matchExpressions: [
        { key, operator: "Exists" },
        { key: INJECT, operator: "DoesNotExist" },
      ],
    },
    matchConditions: [
      {
        name: "has-not-chosen",
        expression: `!has(object.metadata.annotations) || !('${INJECT}' in object.metadata.annotations)`,
      },
    ],
  }));
  const webhook = { name: JOB_LABELLER, configuration: CONFIGURATION, program: "fixed-patch.cjs", settings: PATCH };
  return { objects: podWebhookObjects({ ...webhook, entries }) };
}

function askMeshOwner(enabled: EnabledComponents): string[] {
  if (!Object.keys(JOB_PODS).some((id) => enabled[id])) return [];
  const lines = [
    "A job's pods cannot call each other through the sidecars of the existing mesh. Switch `components.certManager` on, and the library keeps them out of it. Or have the mesh's owner add this to istiod's values:",
    indent(toYaml({ sidecarInjectorWebhook: { neverInjectSelector: selectorsOfJobPods() } }).trimEnd()),
  ];
  return [lines.join("\n")];
}
