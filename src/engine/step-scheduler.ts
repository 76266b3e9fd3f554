import * as pulumi from "@pulumi/pulumi";
import { type Blueprint, ownSteps } from "../blueprint/blueprint";
import { idOf, isCrd, keyOf, type Manifest, type Metadata, mustGet, podSpecOf, referencesOf } from "../manifest";
import type { Gate, Step } from "../plan/model";
import { closingGates } from "../plan/samples";
import type { ClusterSession } from "./cluster-session";
import type { CrdBatcher } from "./crds/batcher";
import { known, type Latch, latch } from "./outputs";
import { isAwaitedHere } from "./resource";
import { byUrgency, paysForStateSize, SendQueue } from "./send-queue";

interface Done {
  readonly resource: pulumi.CustomResource;
  /** False in a preview, and when the engine skipped it, as under `--target`. */
  readonly exists: boolean;
}

function isNewer(after: Metadata, before: Metadata): boolean {
  return after.uid !== before.uid || (after.generation ?? 0) > (before.generation ?? 0);
}

/**
 * Follows each step from sent to ready, and says when the next may go. Its waits are promises that `dependsOn` is given,
 * so they hold none of the engine's workers and can end as soon as they are hopeless.
 */
export class StepScheduler {
  private readonly steps: Step[];
  private readonly sent = new Map<string, Latch<Done>>();
  private readonly ready = new Map<string, Promise<Done>>();
  private readonly batchesPlanned: Promise<void>;
  private queue?: SendQueue;
  /** Until a run has changed something, what the preflight read of the cluster still holds. */
  private hasChanged = false;

  constructor(
    private readonly blueprint: Blueprint,
    private readonly session: Promise<ClusterSession | undefined>,
    private readonly prerequisites: readonly StepScheduler[],
    hashedCrds: Promise<ReadonlySet<Step>>,
    private readonly batcher: CrdBatcher | undefined,
    /** Wraps every promise that can fail. */
    private readonly failing: <T>(work: Promise<T>) => Promise<T>,
  ) {
    this.steps = ownSteps(blueprint);
    for (const step of this.steps) {
      const sent = latch<Done>();
      this.sent.set(step.key, sent);
      this.ready.set(step.key, failing(sent.promise.then((done) => this.untilReady(step, done))));
    }
    this.batchesPlanned = Promise.all([session, hashedCrds]).then(([found, hashed]) => {
      if (!found || !batcher || pulumi.runtime.isDryRun()) return;
      const isNew = ({ object }: Step): boolean => !found.inventory.find(object);
      const isBatched = (step: Step): boolean => isCrd(step.object) && isNew(step) && !hashed.has(step);
      batcher.schedule(this.steps, isBatched, ({ key }) => mustGet(this.sent, key).promise);
      if (!paysForStateSize()) return;
      const queued = new Set(this.steps.filter((step) => isNew(step) && !isBatched(step)).map(({ key }) => key));
      this.queue = new SendQueue(byUrgency(this.steps, (step) => !hashed.has(step)).filter((key) => queued.has(key)));
    });
  }

  has(key: string): boolean {
    return this.sent.has(key);
  }

  /** `metadata` is the resource's output, from which it can be told whether this run wrote the object. */
  registered(
    { key, object }: Step,
    resource: pulumi.CustomResource,
    metadata?: pulumi.Output<Metadata | undefined>,
  ): void {
    const done = async (): Promise<Done> => {
      const [id, written, session] = await Promise.all([known(resource.id), known(metadata), this.session]);
      const [before, after] = [session?.inventory.find(object)?.metadata, written?.value];
      this.hasChanged ||= !before || (after !== undefined && isNewer(after, before));
      return { resource, exists: Boolean(id?.value) };
    };
    mustGet(this.sent, key).open(done());
  }

  /** The resources of those keys that are this installation's or a prerequisite's, once they are ready. */
  async resourcesOf(keys: readonly string[]): Promise<pulumi.CustomResource[]> {
    return (await this.whenReady(keys)).map(({ resource }) => resource);
  }

  /** A step's `dependsOn`. It resolves once the step's needs are ready and its gates are passed. */
  clearToSend(step: Step): Promise<pulumi.Resource[]> {
    const clear = async (): Promise<pulumi.Resource[]> => {
      await this.batchesPlanned;
      await this.batcher?.turnOf(step);
      const done = await this.whenReady(step.needs.map(({ key }) => key));
      await this.pass(step.gates, done, `${idOf(step.object)} was not sent`);
      await this.queue?.turnOf(step.key, mustGet(this.sent, step.key).promise);
      return done.map(({ resource }) => resource);
    };
    return this.failing(clear());
  }

  /** Resolves once these steps are ready and their webhooks answer. */
  serving(steps: readonly Step[], label: string): Promise<void> {
    const prove = async (): Promise<void> => {
      const { index } = this.blueprint.plan;
      const done = await this.whenReady(steps.map(({ key }) => key));
      if (!(await this.session)?.waiter) return;
      const objects = steps.map(({ object }) => object);
      const gates = closingGates(objects, index);
      const crds = gates.flatMap(({ samples }) => samples).flatMap((sample) => index.kinds.crdOf(sample) ?? []);
      await this.pass(gates, [...done, ...(await this.whenReady(crds.map(keyOf)))], `${label} is not ready for use`);
    };
    return this.failing(prove());
  }

  private whenReady(keys: readonly string[]): Promise<Done[]> {
    const find = (key: string): Promise<Done> | undefined =>
      [this, ...this.prerequisites].map(({ ready }) => ready.get(key)).find(Boolean);
    return Promise.all(keys.flatMap((key) => find(key) ?? []));
  }

  private async pass(gates: readonly Gate[], after: readonly Done[], consequence: string): Promise<void> {
    const waiter = (await this.session)?.waiter;
    if (waiter && after.every(({ exists }) => exists))
      await Promise.all(gates.map((gate) => waiter.pass(gate, () => `, so ${consequence}`)));
  }

  private async untilReady(step: Step, done: Done): Promise<Done> {
    const { key, object } = step;
    const consequence = (): string => {
      const waiting = this.steps.filter(({ needs }) => needs.some((edge) => edge.key === key));
      return waiting.length > 0
        ? `, so ${idOf(waiting[0].object)}${waiting.length > 1 ? ` and ${waiting.length - 1} more were` : " was"} not sent`
        : "";
    };
    const session = await this.session;
    if (!done.exists || !session?.waiter || !isAwaitedHere(step)) return done;
    const isUndisturbed = ![this, ...this.prerequisites].some(({ hasChanged }) => hasChanged);
    const firstLook = isUndisturbed ? session.inventory : undefined;
    await session.waiter.untilReady(step, this.secretsFilledBy(object), consequence, firstLook);
    return done;
  }

  /** A Secret that is declared empty and mounted is one that the workload fills in. */
  private secretsFilledBy(workload: Manifest): string[] {
    const mounted = referencesOf(podSpecOf(workload)).filter(({ kind, use }) => kind === "Secret" && use === "mounts");
    const secrets = mounted.flatMap(({ name }) =>
      this.blueprint.plan.index.get("", "Secret", workload.metadata.namespace, name),
    );
    return secrets
      .filter(({ data, stringData }) => Object.keys({ ...data, ...stringData }).length === 0)
      .map(({ metadata }) => metadata.name);
  }
}
