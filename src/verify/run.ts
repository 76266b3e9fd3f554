import type { Blueprint } from "../blueprint/blueprint";
import { type Cluster, core } from "../cluster/cluster";
import { describePod, lastLogLines, worstOf } from "../cluster/diagnose";
import { finalCause, pullUnderWay } from "../cluster/pods";
import { never, type Patience, poll, progressing, type Verdict } from "../cluster/poll";
import { messageOf } from "../errors";
import { cached, type Manifest } from "../manifest";
import { Browser, type Route } from "./browser";
import type { Identity } from "./identity";
import { openRoute } from "./route";
import { Scratch } from "./scratch";
import { type Frontend, Skipped, type VerifyContext, type VerifyStep } from "./step";

export interface Result {
  name: string;
  status: "passed" | "failed" | "skipped";
  /** What was seen, the cause, or the reason. */
  detail: string;
  seconds: number;
}

export interface Report {
  ok: boolean;
  steps: Result[];
  /** What the run made and could not delete. */
  leftovers: string[];
}

export interface Run {
  readonly blueprint: Blueprint;
  readonly cluster: Cluster;
  readonly frontend: Frontend;
  readonly identity: Identity;
  readonly url?: URL;
  /** A declared profile to work in. */
  readonly profile?: string;
  /** For each wait. Its signal interrupts the run, which then still removes what it made. */
  readonly patience: Patience;
  progress(line: string): void;
}

const REMOVAL_SECONDS = 120;
const PROGRESS_MS = 15_000;

/** Runs the steps in order, and removes what they made. */
export async function verify(steps: readonly VerifyStep[], run: Run): Promise<Report> {
  const { blueprint, cluster, frontend, identity, url, profile, patience, progress } = run;
  const redactor = cluster.redactor.add(identity.password, identity.token);
  const scratch = new Scratch(cluster, blueprint, frontend, identity.user, patience, profile);
  const routes = new Map<string, Promise<Route>>();
  let session: Promise<Browser> | undefined;
  const open = async (token?: string, to = frontend.gateway): Promise<Browser> =>
    new Browser(
      await cached(routes, `${to.namespace}/${to.service}`, () => openRoute(cluster, to, url)),
      redactor,
      token,
    );
  const startSession = async (): Promise<Browser> => {
    if (identity.missing) throw new Skipped(identity.missing);
    const browser = await open(identity.token);
    if (identity.password) await frontend.logIn(browser, identity.user, identity.password);
    return browser;
  };
  const context: VerifyContext = {
    blueprint,
    cluster,
    scratch,
    user: identity.user,
    stranger: () => open(),
    session: () => (session ??= startSession()),
    direct: (namespace, service) => open(undefined, { ...frontend.gateway, namespace, service }),
    until: ({ what, pods, namespace }, look) =>
      until(run, what, look, async () => (pods ? podsNamed(cluster, namespace ?? (await scratch.own()), pods) : [])),
  };

  const results: Result[] = [];
  for (const [at, step] of steps.entries()) {
    const began = Date.now();
    progress(`[${at + 1}/${steps.length}] ${step.name}`);
    const { status, detail } = await attempt(step, context, patience.signal);
    results.push({
      name: step.name,
      status,
      // Only a failure quotes what others wrote. Hiding a password that is a word in our own sentence would give it away.
      detail: status === "failed" ? redactor.text(detail) : detail,
      seconds: Math.round((Date.now() - began) / 1000),
    });
    progress(`  ${status}`);
  }

  const leftovers = (await scratch.remove()).map((line) => redactor.text(line));
  await Promise.allSettled([...routes.values()].map(async (route) => (await route).close()));
  // After an interrupt the deletes have been sent, and Kubernetes finishes them without being waited for.
  const seconds = patience.signal?.aborted || leftovers.length > 0 ? 0 : REMOVAL_SECONDS;
  if (seconds > 0) progress("Removing what the run made");
  const lingering = await scratch.lingering({ seconds });
  if (lingering && leftovers.length === 0) progress(`Kubernetes is still deleting ${lingering}.`);
  const count = (wanted: Result["status"]): number => results.filter(({ status }) => status === wanted).length;
  const ok = count("passed") > 0 && count("failed") === 0 && leftovers.length === 0 && !patience.signal?.aborted;
  return { ok, steps: results, leftovers };
}

async function attempt(
  step: VerifyStep,
  context: VerifyContext,
  signal?: AbortSignal,
): Promise<Pick<Result, "status" | "detail">> {
  const off = step.needs.find((key) => !context.blueprint.enabled[key]);
  if (off) return { status: "skipped", detail: `components.${off} is off.` };
  if (signal?.aborted) return { status: "skipped", detail: "The run was interrupted." };
  try {
    return { status: "passed", detail: await step.run(context) };
  } catch (error) {
    if (error instanceof Skipped) return { status: "skipped", detail: error.message };
    return { status: "failed", detail: signal?.aborted ? "The run was interrupted." : messageOf(error) };
  }
}

async function podsNamed(cluster: Cluster, namespace: string, prefix: string): Promise<Manifest[]> {
  return (await cluster.list(core("Pod"), namespace)).filter(({ metadata }) => metadata.name.startsWith(prefix));
}

async function until(
  { cluster, patience, progress }: Run,
  what: string,
  look: () => Promise<Verdict>,
  pods: () => Promise<Manifest[]>,
): Promise<void> {
  let lastShown = Date.now();
  const verdict = await poll(async () => {
    const seen = await look();
    if (seen.ok || seen.final) return seen;
    if (Date.now() - lastShown > PROGRESS_MS) {
      lastShown = Date.now();
      progress(`  Waiting for ${what}: ${seen.why}`);
    }
    const current = await pods();
    const cause = await finalCause(cluster, { pods: current });
    if (cause) return never(cause);
    const pull = await pullUnderWay(cluster, current);
    return pull ? progressing(pull) : seen;
  }, patience);
  if (verdict.ok) return;
  const headline = `${verdict.final ? "Stopped waiting" : `Waited ${patience.seconds} s`} for ${what}: ${verdict.why.replace(/\.$/, "")}.`;
  const details = await pods()
    .then(worstOf)
    .then(async (worst) => [...worst.flatMap(describePod), ...(await lastLogLines(cluster, worst))])
    .catch((error: unknown) => [`Its pods could not be examined: ${messageOf(error)}`]);
  throw new Error([headline, ...details].join("\n"));
}
