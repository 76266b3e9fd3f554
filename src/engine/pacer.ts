import * as pulumi from "@pulumi/pulumi";
import { isDefinition } from "../manifest/manifest";
import type { Step } from "../plan/model";
import { latch } from "./outputs";

/** Above this, a CRD is among the dozen that make up most of the state. */
const LARGE_BYTES = 100_000;
/** A batch that stops filling has lost workers to other resources, and goes as it is. */
const BATCH_IDLE_MS = 15_000;
/** The SDK holds a resource that is in flight in about a hundred times the size of its JSON. */
const MOST_BYTES_IN_BATCH = 1_700_000;

/** Holds each create of a batch until all have been checked. */
class Barrier {
  private readonly full = latch<void>();
  private timer?: NodeJS.Timeout;

  constructor(private readonly expected: Set<string>) {}

  arrive(key: string): Promise<void> {
    this.expected.delete(key);
    clearTimeout(this.timer);
    if (this.expected.size === 0) this.full.open();
    else this.timer = setTimeout(() => this.full.open(), BATCH_IDLE_MS).unref();
    return this.full.promise;
  }
}

/** Every backend but Pulumi Cloud writes the whole state twice for each resource. They all report this organization. */
function paysForStateSize(): boolean {
  return pulumi.getOrganization() === "organization" && !/^(1|true)$/i.test(process.env.PULUMI_SKIP_CHECKPOINTS ?? "");
}

/** The keys of these CRDs and of every step that cannot be sent before them. */
function heldUpBy(definitions: readonly Step[], steps: readonly Step[]): Set<string> {
  const held = new Set(definitions.map(({ key }) => key));
  for (const { key, needs, component, object } of steps) {
    // Kueue's Deployment takes the identities of CRDs as inputs, which the plan's edges need not show.
    if ((component === "kueue" && object.kind === "Deployment") || needs.some((edge) => held.has(edge.key))) held.add(key);
  }
  return held;
}

/**
 * Chooses when new CRDs are sent. It changes how long an install takes, and never its order or its state.
 *
 * After each new CRD the provider downloads the cluster's whole OpenAPI document before it does anything else, and the
 * API server builds it anew. CRDs that are checked first and then created together cost one download between them.
 */
export class Pacer {
  readonly hook: pulumi.ResourceHook;
  private readonly turns = new Map<string, Promise<unknown>>();
  private readonly barriers = new Map<string, Barrier>();
  private readonly sizes = new Map<Step, number>();
  private others: Promise<unknown> = Promise.resolve();

  constructor(name: string) {
    this.hook = new pulumi.ResourceHook(`${name}:batch-crds`, async ({ name: resource }) => {
      const crd = resource.slice(resource.lastIndexOf("/") + 1);
      await this.barriers.get(crd)?.arrive(crd);
    });
  }

  /** `whenSent` is kept once the engine has dealt with a step. */
  schedule(steps: readonly Step[], isNew: (step: Step) => boolean, whenSent: (step: Step) => Promise<unknown>): void {
    const { sizes } = this;
    for (const step of steps) if (isDefinition(step.object) && step.needs.length === 0 && isNew(step)) sizes.set(step, JSON.stringify(step.object).length);
    const definitions = [...sizes.keys()].sort((left, right) => sizes.get(left)! - sizes.get(right)!);
    const late = definitions.filter((step) => paysForStateSize() && sizes.get(step)! > LARGE_BYTES);
    this.others = this.inBatches(definitions.filter((step) => !late.includes(step)), Promise.resolve(), whenSent);
    // A large one enters the state only when nothing is left that could be written without it.
    const holdsUpMuch = (step: Step): boolean => heldUpBy([step], steps).size > steps.length / 20;
    const stages = [late.filter(holdsUpMuch), late.filter((step) => !holdsUpMuch(step))];
    stages.forEach((stage, at) => {
      const held = heldUpBy(stages.slice(at).flat(), steps);
      if (stage.length > 0) void this.inBatches(stage, Promise.all(steps.filter(({ key }) => !held.has(key)).map(whenSent)), whenSent);
    });
  }

  turnOf({ key }: Step): Promise<unknown> {
    return this.turns.get(key) ?? this.others;
  }

  private inBatches(definitions: Step[], after: Promise<unknown>, whenSent: (step: Step) => Promise<unknown>): Promise<unknown> {
    // A held create occupies a worker, so a batch can be no larger than their number.
    const workers = Math.max(0, Number(process.env.PULUMI_NODEJS_PARALLEL)) || 8;
    const batches: Step[][] = [];
    for (const step of definitions) {
      const last = batches.at(-1);
      const bytes = [...(last ?? []), step].reduce((total, each) => total + this.sizes.get(each)!, 0);
      if (last && last.length < workers && bytes <= MOST_BYTES_IN_BATCH) last.push(step);
      else batches.push([step]);
    }
    let turn = after;
    for (const batch of batches) {
      const barrier = new Barrier(new Set(batch.map(({ object }) => object.metadata.name)));
      for (const { key, object } of batch) {
        this.turns.set(key, turn);
        this.barriers.set(object.metadata.name, barrier);
      }
      // A CRD that the engine skips, or finds in its state, never reaches the hook.
      turn = Promise.all(batch.map((step) => whenSent(step).then(() => void barrier.arrive(step.object.metadata.name))));
    }
    return turn;
  }
}
