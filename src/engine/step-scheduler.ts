import * as pulumi from "@pulumi/pulumi";
import { type Blueprint, ownSteps } from "../blueprint/blueprint";
import { idOf, keyOf, type Manifest, mustGet, podSpecOf, referencesOf } from "../manifest";
import type { Gate, Step } from "../plan/model";
import { closingGates } from "../plan/samples";
import type { ClusterSession } from "./cluster-session";
import type { CrdBatcher } from "./crd-batcher";
import { known, type Latch, latch } from "./outputs";
import { isAwaitedHere } from "./resource";

interface Done {
  readonly resource: pulumi.CustomResource;
  /** False in a preview, and when the engine skipped it, as under `--target`. */
  readonly exists: boolean;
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

  constructor(
    private readonly blueprint: Blueprint,
    private readonly session: Promise<ClusterSession | undefined>,
    private readonly prerequisites: readonly StepScheduler[],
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
    this.batchesPlanned = session.then((found) => {
      if (!found || pulumi.runtime.isDryRun()) return;
      batcher?.schedule(
        this.steps,
        ({ object }) => !found.inventory.find(object),
        ({ key }) => mustGet(this.sent, key).promise,
      );
    });
  }

  has(key: string): boolean {
    return this.sent.has(key);
  }

  registered({ key }: Step, resource: pulumi.CustomResource): void {
    mustGet(this.sent, key).open(known(resource.id).then((id) => ({ resource, exists: Boolean(id?.value) })));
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
    const waiter = (await this.session)?.waiter;
    if (done.exists && waiter && isAwaitedHere(step))
      await waiter.untilReady(step, this.secretsFilledBy(object), consequence);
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
