import type { NamedSecret } from "../blueprint/spec";
import { KubeflowError } from "../errors";
import { cached, idOf, type Manifest, podTemplateOf } from "../manifest";
import type { Gate, Owned } from "../plan/model";
import type { Cluster, Reader } from "./cluster";
import { diagnose, nextStep } from "./diagnose";
import { refreshMounts } from "./nudge";
import { currentPods, finalCause, pullUnderWay } from "./pods";
import { look, never, notYet, OK, type Patience, poll, progressing, type Verdict } from "./poll";
import { judgeNamedSecret, probe } from "./probe";
import { readinessOf } from "./readiness";

/** Pods cost two more requests than the workload's status, so they are looked at less often. */
const POD_LOOK_MS = 2000;

/** Waits for objects and gates, and explains a wait that fails. */
export class Waiter {
  private readonly passed = new Map<string, Promise<void>>();

  constructor(
    private readonly cluster: Cluster,
    private readonly patience: Patience,
  ) {}

  /** `ownSecrets` are Secrets that the workload mounts and fills in itself. If `known` shows it ready, that is enough. */
  async untilReady(entry: Owned, ownSecrets: readonly string[], blocked: () => string, known?: Reader): Promise<void> {
    const { object } = entry;
    const wasReady = async (): Promise<Verdict> => {
      const live = await known?.get(object);
      return live && !entry.podMark ? readinessOf(entry, live) : notYet("it has not been read");
    };
    if ((await look(wasReady)).ok) return;
    const began = Date.now();
    let lastPodLook = 0;
    let pull: string | undefined;
    const verdict = await poll(async () => {
      const live = await this.cluster.get(object);
      if (!live) return never("it is in Pulumi's state but not in the cluster. `pulumi up --refresh` creates it again");
      const readiness = readinessOf(entry, live);
      const isObserved = (live.status?.observedGeneration ?? Infinity) >= live.metadata.generation;
      if (readiness.ok && entry.podMark) return this.marked(live, entry.podMark);
      if (readiness.ok || !podTemplateOf(object) || !isObserved) return readiness;
      if (Date.now() - lastPodLook >= POD_LOOK_MS) {
        lastPodLook = Date.now();
        const generation = await currentPods(this.cluster, live);
        const cause = await finalCause(this.cluster, generation);
        if (cause) return never(cause);
        await refreshMounts(this.cluster, generation.pods, ownSecrets);
        // Events are costly to list, so they are read only in the second half of the time allowed.
        const isLate = Date.now() - began + POD_LOOK_MS > this.patience.seconds * 500;
        pull = isLate ? await pullUnderWay(this.cluster, generation.pods) : undefined;
      }
      return pull ? progressing(pull) : readiness;
    }, this.patience);
    const id = idOf(object);
    await this.explain(verdict, [`${id} cannot become ready`, `${id} was not ready`], blocked, [object]);
  }

  /** Each gate is passed once. Two successes in a row guard against an API server that has yet to load the webhook. */
  pass(gate: Gate, blocked: () => string): Promise<void> {
    const isDryRun = gate.type === "webhook" || gate.type === "lookup";
    const run = async (): Promise<void> => {
      const verdict = await poll(() => probe(this.cluster, gate), this.patience, isDryRun ? 2 : 1);
      const subject = describeGate(gate);
      const failed = gate.type === "webhook" || gate.type === "conversion" ? "did not answer" : "did not appear";
      const backends = gate.type === "webhook" ? gate.backends : [];
      await this.explain(verdict, [`${subject} cannot be used`, `${subject} ${failed}`], blocked, backends);
    };
    return cached(this.passed, gate.key, run);
  }

  /** Waits for a Secret that no pod mounts, and without which every object becomes Ready all the same. */
  async untilProvided(secret: NamedSecret): Promise<void> {
    const verdict = await poll(() => judgeNamedSecret(this.cluster, secret), this.patience);
    if (verdict.ok) return;
    throw new KubeflowError(
      `${secret.setting}: names the Secret ${secret.namespace}/${secret.name}, but after ${this.patience.seconds} s ${verdict.why}.`,
      "Create it, then run `pulumi up` again. It resumes here.",
    );
  }

  /** A pod that its node's proxy missed is Ready all the same. */
  private async marked(workload: Manifest, mark: string): Promise<Verdict> {
    const { pods } = await currentPods(this.cluster, workload);
    const missed = pods.find(({ metadata }) => metadata.annotations?.[mark] !== "enabled");
    return missed ? notYet(`its pod ${missed.metadata.name} is outside the mesh: ${mark} is not "enabled"`) : OK;
  }

  private async explain(
    verdict: Verdict,
    [final, late]: string[],
    blocked: () => string,
    suspects: readonly Manifest[],
  ): Promise<void> {
    if (verdict.ok) return;
    const details = await Promise.all(suspects.map((suspect) => diagnose(this.cluster, suspect)));
    const evidence = [`Last seen: ${verdict.why}.`, ...details.flat()];
    const headline = verdict.final ? final : `${late} within ${this.patience.seconds} s`;
    throw new KubeflowError(`${headline}${blocked()}.`, ...evidence, nextStep(evidence));
  }
}

function describeGate(gate: Gate): string {
  if (gate.type === "namespace") return `The namespace ${gate.namespace}`;
  if (gate.type === "secret")
    return `The key ${gate.dataKey} of the Secret ${gate.namespace}/${gate.name} (${gate.setting})`;
  if (gate.type === "lookup") return `For the webhook that looks it up, ${gate.used}`;
  if (gate.type === "conversion") return `The conversion webhook of ${gate.crd}`;
  return `The webhook ${gate.name} of ${gate.configuration ? "" : "the existing "}${gate.component}`;
}
