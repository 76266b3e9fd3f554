import { isLongRunning, isRoute, type Manifest } from "../manifest";
import type { Owned } from "../plan/model";
import { conditionOf } from "./cluster";
import { never, notYet, OK, type Verdict } from "./poll";
import { acceptanceOf } from "./routes";

export function hasReadiness({ object, readyCondition }: Owned): boolean {
  return isLongRunning(object) || readyCondition !== undefined;
}

/** Judges a live object by its status alone. */
export function readinessOf({ object, readyCondition: type }: Owned, live: Manifest): Verdict {
  if (isLongRunning(object)) return rolloutOf(live);
  if (!type) return OK;
  if (isRoute(object)) return acceptanceOf(live);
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

function rolloutOf({ kind, metadata, spec, status = {} }: Manifest): Verdict {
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
