import { isLongRunning, podSpecOf } from "../../manifest";
import type { Step } from "../../plan/model";

/** A guess at how long a node takes to pull a workload's images. It only ranks objects, and nothing waits this long. */
const PULL_SECONDS = 20;

function secondsToStart({ object }: Step): number {
  if (!isLongRunning(object)) return 0;
  const delays = podSpecOf(object).containers.map(({ readinessProbe }) => readinessProbe?.initialDelaySeconds ?? 0);
  return PULL_SECONDS + Math.max(0, ...delays);
}

/**
 * For each step, by its key: the seconds that workloads will still need to start, one after another, once it is sent. The
 * steps with the most go first, so that images are pulled while the rest are written. `steps` can be applied in order.
 */
export function prioritiesOf(steps: readonly Step[]): Map<string, number> {
  const seconds = new Map<string, number>();
  for (const step of steps.toReversed()) {
    const own = (seconds.get(step.key) ?? 0) + secondsToStart(step);
    seconds.set(step.key, own);
    for (const { key } of step.needs) seconds.set(key, Math.max(own, seconds.get(key) ?? 0));
  }
  return seconds;
}
