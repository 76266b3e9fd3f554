import * as pulumi from "@pulumi/pulumi";
import type { Step } from "../../plan/model";
import { latch } from "../outputs";
import { type Phase, phasesOf } from "./phases";
import { engineWorkers } from "../sdk-internals";
import { paysForStateSize } from "../send-queue";

/** A batch is sent incomplete after this long, because other resources may be holding the workers that it needs. */
const MOST_IDLE_TICKS = 15;
const TICK_MS = 1000;

/** Holds each create of a batch until all have been checked. */
class Barrier {
  private readonly full = latch<void>();
  private timer?: NodeJS.Timeout;

  constructor(private readonly expected: Set<string>) {}

  arrive(key: string): Promise<void> {
    this.expected.delete(key);
    clearInterval(this.timer);
    // Counted in ticks, because the SDK can keep this thread busy for longer than the whole allowance.
    let ticks = 0;
    if (this.expected.size === 0) this.full.open();
    else this.timer = setInterval(() => ++ticks === MOST_IDLE_TICKS && this.full.open(), TICK_MS).unref();
    return this.full.promise;
  }
}

type WhenSent = (step: Step) => Promise<unknown>;

/**
 * Chooses when new native CRDs are sent. It changes how long an install takes, and never its order or its state.
 *
 * After each new CRD the provider downloads the cluster's whole OpenAPI document before it does anything else, and the
 * API server builds it anew. CRDs that are checked first and then created together cost one download between them.
 */
export class CrdBatcher {
  readonly hook: pulumi.ResourceHook;
  private readonly turns = new Map<string, Promise<unknown>>();
  private readonly barriers = new Map<string, Barrier>();

  constructor(name: string) {
    this.hook = new pulumi.ResourceHook(`${name}:batch-crds`, async ({ name: resource }) => {
      const crd = resource.slice(resource.lastIndexOf("/") + 1);
      await this.barriers.get(crd)?.arrive(crd);
    });
  }

  /** `whenSent` resolves once the engine has dealt with a step. */
  schedule(steps: readonly Step[], isNew: (step: Step) => boolean, whenSent: WhenSent): void {
    let turn: Promise<unknown> = Promise.resolve();
    for (const phase of phasesOf(steps, isNew, paysForStateSize())) {
      turn = this.inBatches(phase, turn, whenSent);
      for (const { key } of phase.others) this.turns.set(key, turn);
      turn = Promise.all([turn, ...phase.others.map(whenSent)]);
    }
  }

  turnOf({ key }: Step): Promise<unknown> | undefined {
    return this.turns.get(key);
  }

  private inBatches({ crds }: Phase, after: Promise<unknown>, whenSent: WhenSent): Promise<unknown> {
    // A held create occupies a worker, so a batch can be no larger than their number.
    const workers = engineWorkers();
    let turn = after;
    for (let at = 0; at < crds.length; at += workers) {
      const batch = crds.slice(at, at + workers);
      const barrier = new Barrier(new Set(batch.map(({ object }) => object.metadata.name)));
      for (const { key, object } of batch) {
        this.turns.set(key, turn);
        this.barriers.set(object.metadata.name, barrier);
      }
      // A CRD that the engine skips, or finds in its state, never reaches the hook.
      turn = Promise.all(
        batch.map((step) => whenSent(step).then(() => void barrier.arrive(step.object.metadata.name))),
      );
    }
    return turn;
  }
}
