import type { NamedSecret } from "../blueprint/spec";
import { KubeflowError } from "../errors";
import { cached, idOf, type Manifest, podTemplateOf } from "../manifest";
import type { Gate, Owned } from "../plan/model";
import type { Cluster } from "./cluster";
import { diagnose, nextStep, presentReason } from "./diagnose";
import { judgeDiscovery } from "./discovery";
import { refreshMounts } from "./nudge";
import { currentPods, finalCause, pullUnderWay } from "./pods";
import { look, never, notYet, OK, type Patience, poll, progressing, type Verdict } from "./poll";
import { judgeNamedSecret, probe } from "./probe";
import { readinessOf } from "./readiness";

/** Pods cost two more requests than the workload's status, so they are looked at less often. */
const POD_LOOK_MS = 2000;
/** Most waits are shorter than this, and a line for each would bury those that matter. */
const QUIET_MS = 3000;

/** How a wait speaks to the user. */
export interface Voice {
  /** Shows how the wait stands, in place of what it showed before. */
  show(line: string): void;
  /** What a failure has held back, as the end of a sentence. */
  consequence?(): string;
}

/** Waits for objects and gates, shows a wait that lasts, and explains one that fails. */
export class Waiter {
  private readonly passed = new Map<string, Promise<void>>();

  constructor(
    private readonly cluster: Cluster,
    private readonly patience: Patience,
  ) {}

  /** `ownSecrets` are Secrets that the workload mounts and fills in itself. */
  async untilReady(entry: Owned, ownSecrets: readonly string[], voice: Voice): Promise<void> {
    const { object } = entry;
    const began = Date.now();
    let lastPodLook = 0;
    let pods: Manifest[] = [];
    let pull: string | undefined;
    const attempt = async (): Promise<Verdict> => {
      const live = await this.cluster.get(object);
      if (!live) return never("it is in Pulumi's state but not in the cluster. `pulumi up --refresh` creates it again");
      const readiness = readinessOf(entry, live);
      const isObserved = (live.status?.observedGeneration ?? Infinity) >= live.metadata.generation;
      if (readiness.ok && entry.podMark) return this.marked(live, entry.podMark);
      if (readiness.ok || !podTemplateOf(object) || !isObserved) return readiness;
      if (Date.now() - lastPodLook >= POD_LOOK_MS) {
        lastPodLook = Date.now();
        const generation = await currentPods(this.cluster, live);
        pods = generation.pods;
        const cause = await finalCause(this.cluster, generation);
        if (cause) return never(cause);
        await refreshMounts(this.cluster, pods, ownSecrets);
        // Events are costly to list, so they are read only in the second half of the time allowed.
        const isLate = Date.now() - began + POD_LOOK_MS > this.patience.seconds * 500;
        pull = isLate ? await pullUnderWay(this.cluster, pods) : undefined;
      }
      return pull ? progressing(pull) : readiness;
    };
    const id = idOf(object);
    const verdict = await this.watch(id, attempt, voice, { detail: () => presentReason(pods) });
    await this.explain(verdict, [`${id} cannot become ready`, `${id} was not ready`], voice, [object]);
  }

  async untilDiscovered(crd: Manifest, voice: Voice): Promise<void> {
    const id = idOf(crd);
    const verdict = await this.watch(id, () => judgeDiscovery(this.cluster, crd), voice);
    await this.explain(verdict, [`${id} cannot be used`, `${id} was not served`], voice, []);
  }

  /** Each gate is passed once. Two successes in a row guard against an API server that has yet to load the webhook. */
  pass(gate: Gate, voice: Voice): Promise<void> {
    const isDryRun = gate.type === "webhook" || gate.type === "lookup";
    const run = async (): Promise<void> => {
      const subject = describeGate(gate);
      const inSentence = subject[0].toLowerCase() + subject.slice(1);
      const verdict = await this.watch(inSentence, () => probe(this.cluster, gate), voice, {
        streak: isDryRun ? 2 : 1,
      });
      const failed = gate.type === "webhook" || gate.type === "conversion" ? "did not answer" : "did not appear";
      const backends = gate.type === "webhook" ? gate.backends : [];
      await this.explain(verdict, [`${subject} cannot be used`, `${subject} ${failed}`], voice, backends);
    };
    return cached(this.passed, gate.key, run);
  }

  /** Waits for a Secret that no pod mounts, and without which every object becomes Ready all the same. */
  async untilProvided(secret: NamedSecret, voice: Voice): Promise<void> {
    const subject = `the Secret ${secret.namespace}/${secret.name}`;
    const verdict = await this.watch(subject, () => judgeNamedSecret(this.cluster, secret), voice);
    if (verdict.ok) return;
    throw new KubeflowError(
      `${secret.setting}: names ${subject}, but after ${this.patience.seconds} s ${verdict.why}.`,
      "Create it, then run `pulumi up` again. It resumes here.",
    );
  }

  /** Polls, and shows a line whenever the reason for the wait changes. */
  private async watch(
    subject: string,
    attempt: () => Promise<Verdict>,
    { show }: Voice,
    { streak = 1, detail = (): string => "" } = {},
  ): Promise<Verdict> {
    const began = new Date();
    const since = `${began.toISOString().slice(11, 19)} UTC`;
    let shown: string | undefined;
    const showing = async (): Promise<Verdict> => {
      const verdict = await look(attempt);
      if (verdict.ok || Date.now() - began.getTime() < QUIET_MS) return verdict;
      const line = `Waiting for ${subject} since ${since}: ${verdict.why}. ${detail()}`.trim();
      if (line !== shown) show((shown = line));
      return verdict;
    };
    const verdict = await poll(showing, this.patience, streak);
    if (shown && verdict.ok) show(`Waited ${Math.round((Date.now() - began.getTime()) / 1000)} s for ${subject}.`);
    return verdict;
  }

  /** A pod becomes Ready even if its node's proxy failed to take it into the mesh, and only the annotation tells. */
  private async marked(workload: Manifest, mark: string): Promise<Verdict> {
    const { pods } = await currentPods(this.cluster, workload);
    const missed = pods.find(({ metadata }) => metadata.annotations?.[mark] !== "enabled");
    return missed ? notYet(`its pod ${missed.metadata.name} is outside the mesh: ${mark} is not "enabled"`) : OK;
  }

  private async explain(
    verdict: Verdict,
    [final, late]: string[],
    { consequence }: Voice,
    suspects: readonly Manifest[],
  ): Promise<void> {
    if (verdict.ok) return;
    const details = await Promise.all(suspects.map((suspect) => diagnose(this.cluster, suspect)));
    const evidence = [`Last seen: ${verdict.why}.`, ...details.flat()];
    const headline = verdict.final ? final : `${late} within ${this.patience.seconds} s`;
    throw new KubeflowError(`${headline}${consequence?.() ?? ""}.`, ...evidence, nextStep(evidence));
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
