import { isLongRunning, type Manifest, podSpecOf } from "../manifest";

const STARTUP_SECONDS = 600;
/** A container is not Ready before its startup probe has passed, so that is tried often. */
const PERIOD_SECONDS = 2;

/**
 * Gives each container ten minutes to start before its liveness probe may end it. A database that is killed while it
 * makes its files never starts again, and on a busy node any program can miss upstream's half minute.
 */
export function allowSlowStarts(objects: readonly Manifest[]): void {
  for (const container of objects.filter(isLongRunning).flatMap((object) => podSpecOf(object).containers)) {
    if (container.livenessProbe && !container.startupProbe) {
      container.startupProbe = { ...structuredClone(container.livenessProbe), periodSeconds: PERIOD_SECONDS };
      delete container.startupProbe.initialDelaySeconds;
    }
    if (!container.startupProbe) continue;
    const { failureThreshold = 3, periodSeconds = 10 } = container.startupProbe;
    container.startupProbe.failureThreshold = Math.max(failureThreshold, Math.ceil(STARTUP_SECONDS / periodSeconds));
  }
}
