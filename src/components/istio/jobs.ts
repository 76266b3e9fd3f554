// A job's pods call each other by their addresses, on ports that no Service names. A sidecar sends such calls with no
// identity, and the sidecar at the other end refuses them. So they get none, and a profile's NetworkPolicy guards them.
import type { EnabledComponents } from "../../blueprint/spec";
import { indent } from "../../errors";
import { editEmbeddedYaml, type Manifest, toYaml, type V1LabelSelector } from "../../manifest";
import { JOBSET_POD } from "../jobset/provides";
import { TRIAL_POD } from "../katib/provides";
import { RAY_POD } from "../kuberay/provides";
import { SPARK_POD } from "../spark-operator/provides";
import { TRAINING_POD } from "../training-operator/provides";

/** The operators that are off are listed too, since an overlay or another stack may install them. */
const JOB_PODS = [JOBSET_POD, RAY_POD, SPARK_POD, TRAINING_POD, TRIAL_POD];

/** The operators that have no setting with which to label their jobs' pods, by their components. */
const NEEDS_INJECTOR = { kuberay: RAY_POD, trainingOperator: TRAINING_POD };

const having = (key: string): V1LabelSelector => ({ matchExpressions: [{ key, operator: "Exists" }] });

/** A pod that asks for a sidecar with `sidecar.istio.io/inject` still gets one. */
export function leaveJobsOut(injector: Manifest): void {
  editEmbeddedYaml(injector.data, "config", (config) => {
    config.neverInjectSelector = [...(config.neverInjectSelector ?? []), ...JOB_PODS.map(having)];
  });
}

/** What the owner of an existing mesh must add for the jobs that the library cannot keep out of it. */
export function askToLeaveJobsOut(enabled: EnabledComponents): string[] {
  const needy = Object.entries(NEEDS_INJECTOR).filter(([id]) => enabled[id]);
  if (needy.length === 0 || !enabled.profiles) return [];
  const values = { sidecarInjectorWebhook: { neverInjectSelector: needy.map(([, label]) => having(label)) } };
  const lines = [
    `The pods of a job cannot call each other through sidecars. For the jobs of ${needy.map(([id]) => `components.${id}`).join(" and ")} to run in a profile, the owner of the existing mesh must add this to istiod's values:`,
    indent(toYaml(values).trimEnd()),
  ];
  return [lines.join("\n")];
}
