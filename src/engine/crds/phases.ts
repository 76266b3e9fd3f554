import { isCrd, isLongRunning, mustGet } from "../../manifest";
import type { Step } from "../../plan/model";

/** New CRDs that are sent together, and then the steps that follow them. No step needs one of a later phase. */
export interface Phase {
  crds: Step[];
  others: Step[];
}

/** Above this, a CRD is among the few that make up most of the state. */
const LARGE_BYTES = 100_000;

/** These steps, and every step that cannot be sent before them. `steps` is in an order that can be applied. */
function heldUpBy(firsts: readonly Step[], steps: readonly Step[]): Step[] {
  const held = new Set(firsts.map(({ key }) => key));
  const hasCrd = firsts.some(({ object }) => isCrd(object));
  for (const { key, needs, isAfterCrds } of steps)
    if ((hasCrd && isAfterCrds) || needs.some((edge) => held.has(edge.key))) held.add(key);
  return steps.filter(({ key }) => held.has(key));
}

/** The workloads that several components wait for, such as webhook servers, with all that they need. */
function foundationOf(steps: readonly Step[]): Set<string> {
  const isShared = (step: Step): boolean => new Set(heldUpBy([step], steps).map(({ component }) => component)).size > 2;
  const keys = new Set(
    steps.filter((step) => isLongRunning(step.object) && !step.isAfterCrds && isShared(step)).map(({ key }) => key),
  );
  for (const { key, needs } of steps.toReversed()) if (keys.has(key)) for (const edge of needs) keys.add(edge.key);
  return keys;
}

/**
 * The foundation goes first, so that its pods start while the other CRDs are sent. Where each write costs in proportion
 * to the state, large CRDs instead wait until nothing is left that could be written without them.
 */
export function phasesOf(steps: readonly Step[], isNew: (step: Step) => boolean, paysForStateSize: boolean): Phase[] {
  const fresh = steps.filter((step) => isCrd(step.object) && step.needs.length === 0 && isNew(step));
  if (fresh.length === 0) return [];
  const sizes = new Map(fresh.map((step) => [step, JSON.stringify(step.object).length]));
  const foundation = foundationOf(steps);
  const phaseOf = new Map(steps.map((step) => [step, paysForStateSize || foundation.has(step.key) ? 0 : 1]));
  if (paysForStateSize) {
    const large = fresh.filter((step) => mustGet(sizes, step) > LARGE_BYTES);
    for (const step of heldUpBy(large, steps)) phaseOf.set(step, 1);
    const unshared = large.filter(({ key }) => !foundation.has(key));
    for (const step of heldUpBy(unshared, steps)) phaseOf.set(step, 2);
  }
  return [0, 1, 2].map((phase) => {
    const members = steps.filter((step) => phaseOf.get(step) === phase);
    return {
      crds: members
        .filter((step) => sizes.has(step))
        .sort((left, right) => mustGet(sizes, left) - mustGet(sizes, right)),
      others: members.filter((step) => !sizes.has(step)),
    };
  });
}
