import { groupOf } from "../manifest/identity";
import { isDefinition, type Loose, type Manifest } from "../manifest/manifest";
import { isLongRunning } from "../manifest/pods";
import { conditionOf } from "./cluster";
import { never, notYet, OK, type Verdict } from "./poll";

/** The status condition that says an object is ready, for the kinds that have one. */
export function readyCondition(object: Manifest): string | undefined {
  if (isDefinition(object)) return "Established";
  if (object.kind === "APIService") return "Available";
  if (object.kind === "Job" && groupOf(object) === "batch") return object.spec?.suspend ? undefined : "Complete";
  if (groupOf(object) === "cert-manager.io" && /Issuer$|^Certificate$/.test(object.kind)) return "Ready";
  return groupOf(object) === "kueue.x-k8s.io" && /Queue$/.test(object.kind) && !object.spec?.stopPolicy
    ? "Active"
    : undefined;
}

export function hasReadiness(object: Manifest): boolean {
  return isLongRunning(object) || readyCondition(object) !== undefined;
}

/** Judges a live object by its status alone. `declared` is what was sent. */
export function readinessOf(declared: Manifest, live: Manifest): Verdict {
  if (isLongRunning(declared)) return rolloutOf(live);
  const type = readyCondition(declared);
  if (!type) return OK;
  const failure = conditionOf(live, "Failed");
  if (failure?.status === "True") return never(`it failed: ${failure.message}`);
  const condition = conditionOf(live, type);
  if ((condition?.observedGeneration ?? Infinity) < live.metadata.generation)
    return notYet("its controller has not seen this version");
  if (condition?.status === "True") return OK;
  return notYet(
    condition
      ? `${type} is ${condition.status}: ${condition.message ?? condition.reason}`
      : `it has no ${type} condition`,
  );
}

function rolloutOf({ kind, metadata, spec, status = {} }: Loose): Verdict {
  if ((status.observedGeneration ?? 0) < metadata.generation) return notYet("its controller has not seen this version");
  const [wanted = 0, updated = 0, available = 0, total = 0] =
    kind === "DaemonSet"
      ? [
          status.desiredNumberScheduled,
          status.updatedNumberScheduled,
          status.numberAvailable,
          status.currentNumberScheduled,
        ]
      : [spec.replicas, status.updatedReplicas, status.availableReplicas, status.replicas];
  const rollsItself = spec.updateStrategy?.type !== "OnDelete" && !spec.updateStrategy?.rollingUpdate?.partition;
  if (rollsItself && updated < wanted) return notYet(`${updated} of ${wanted} pods are up to date`);
  if (available < wanted) return notYet(`${available} of ${wanted} pods are available`);
  return rollsItself && total > updated ? notYet(`${total - updated} old pods are still running`) : OK;
}
