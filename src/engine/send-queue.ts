import * as pulumi from "@pulumi/pulumi";
import { isLongRunning, mustGet } from "../manifest";
import type { Step } from "../plan/model";
import { skipsCheckpoints } from "./state-id";

/** Enough to keep the engine writing its state while the API server answers, and few enough to leave a choice. */
const MOST_IN_FLIGHT = 4;
/** A create that takes longer is waiting for something, such as a load balancer, and must not hold the others up. */
const MOST_HOLD_MS = 3000;

/** Every backend but Pulumi Cloud writes the whole state twice for each resource. They all report this organization. */
export function paysForStateSize(): boolean {
  return pulumi.getOrganization() === "organization" && !skipsCheckpoints();
}

function valuesIn(data: unknown): number {
  if (typeof data !== "object" || data === null) return 1;
  return Object.values(data).reduce((sum: number, each) => sum + valuesIn(each), 1);
}

/**
 * The keys of the steps, the most urgent first. A step after which workloads must start one after another is on a long
 * chain, and goes first. The rest go by the number of values that they add to the state. `steps` can be applied in order.
 */
export function byUrgency(steps: readonly Step[], isStoredWhole: (step: Step) => boolean): string[] {
  const starts = new Map<string, number>();
  for (const { key, object, needs } of steps.toReversed()) {
    const own = (starts.get(key) ?? 0) + Number(isLongRunning(object));
    starts.set(key, own);
    for (const edge of needs) starts.set(edge.key, Math.max(own, starts.get(edge.key) ?? 0));
  }
  return steps
    .map((step) => ({
      key: step.key,
      chain: Math.max(1, mustGet(starts, step.key)),
      cost: valuesIn(isStoredWhole(step) ? step.object : step.object.metadata),
    }))
    .sort((left, right) => right.chain - left.chain || left.cost - right.cost)
    .map(({ key }) => key);
}

/**
 * Chooses which of the steps that are free to go is sent next. Each object makes every later checkpoint slower, so the
 * costly ones go last. It changes how long an install takes, and never its edges or its state.
 */
export class SendQueue {
  private readonly ranks: Map<string, number>;
  private readonly waiting: { rank: number; start(): void }[] = [];
  private inFlight = 0;

  constructor(keys: readonly string[]) {
    this.ranks = new Map(keys.map((key, rank) => [key, rank]));
  }

  /** Resolves when it is the step's turn, which lasts until `sent` settles. A step that has no rank goes at once. */
  async turnOf(key: string, sent: Promise<unknown>): Promise<void> {
    const rank = this.ranks.get(key);
    if (rank === undefined) return;
    await new Promise<void>((start) => {
      this.waiting.push({ rank, start });
      this.next();
    });
    const late = new Promise((resolve) => setTimeout(resolve, MOST_HOLD_MS).unref());
    void Promise.race([Promise.allSettled([sent]), late]).then(() => {
      this.inFlight--;
      this.next();
    });
  }

  /** The choice waits a moment, so that all the steps that one event has freed take part in it. */
  private next(): void {
    setImmediate(() => {
      this.waiting.sort((left, right) => left.rank - right.rank);
      for (const { start } of this.waiting.splice(0, MOST_IN_FLIGHT - this.inFlight)) {
        this.inFlight++;
        start();
      }
    });
  }
}
