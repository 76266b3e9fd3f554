import * as pulumi from "@pulumi/pulumi";
import type { Blueprint } from "../blueprint/blueprint";
import { keepClaimsInPlace } from "../blueprint/moves";
import { ApiError, Cluster } from "../cluster/cluster";
import { connect, NoAnswer } from "../cluster/connection";
import { DryRuns } from "../cluster/dry-runs";
import type { Inventory } from "../cluster/inventory";
import { describeFinding, preflight } from "../cluster/preflight";
import { type Finding, listIds } from "../cluster/preflight/check";
import { Waiter } from "../cluster/waiter";
import { KubeflowError, messageOf } from "../errors";
import { addressOf } from "./access";
import { known } from "./outputs";
import type { StackState } from "./state";
import type { Values } from "./values";

/** The library's own view of the cluster, once the preflight has passed. */
export interface ClusterSession {
  readonly cluster: Cluster;
  readonly inventory: Inventory;
  readonly dryRuns: DryRuns;
  /** Absent in a preview, with `gates: false`, and when `KUBEFLOW_SKIP_WAITS` is set. */
  readonly waiter?: Waiter;
}

export interface SessionArgs {
  readonly blueprint: Blueprint;
  readonly root: pulumi.Resource;
  readonly provider: pulumi.ProviderResource | undefined;
  readonly opts: pulumi.ComponentResourceOptions;
  readonly owner: string;
  readonly rootType: Promise<string | undefined>;
  readonly stateId: Promise<string | undefined>;
  readonly formerNames: Promise<string[]>;
  readonly state: StackState;
  readonly values: Values;
  readonly signal: AbortSignal;
}

/** Connects and runs the preflight. Undefined when there is no cluster to look at, as before one has been created. */
export async function openSession(args: SessionArgs): Promise<ClusterSession | undefined> {
  const { blueprint, root, provider, owner, state, values, signal } = args;
  const { gates, timeoutSeconds } = blueprint.common;
  // A component gets its URN only after everything in its `dependsOn`, which may be what the preflight looks for.
  await known(root.urn);
  const resolve = async (text: string): Promise<string | undefined> => (await known(values.bindText(text)))?.value;

  let cluster: Cluster | undefined;
  let result: Awaited<ReturnType<typeof preflight>>;
  try {
    const address = await addressOf(provider);
    if (!address) return await keepRecordedClaims(args);
    cluster = new Cluster(await connect(address), blueprint.plan.index.kinds);
    const [rootType, stateId, formerNames] = await Promise.all([args.rootType, args.stateId, args.formerNames]);
    result = await preflight(
      { cluster, blueprint, owner, rootType, stateId, formerNames, state, resolve },
      gates ? "all" : "safety",
    );
  } catch (error) {
    if (cluster && (error instanceof NoAnswer || error instanceof ApiError))
      return goOnUnchecked(args, `The cluster at ${cluster.connection.server} does not answer: ${messageOf(error)}.`);
    if (!cluster && error instanceof KubeflowError) return goOnUnchecked(args, error.message);
    throw error;
  }

  const { findings, inventory } = result;
  const unchecked = gates ? [] : findings.filter(({ couldNotLook }) => couldNotLook);
  const checked = findings.filter((finding) => !unchecked.includes(finding));
  await report(checked, args);
  if (unchecked.length > 0) await goOnUnchecked(args, unchecked[0].problem);
  if (!inventory) return undefined;
  const waits = gates && !pulumi.runtime.isDryRun() && !process.env.KUBEFLOW_SKIP_WAITS;
  return {
    cluster,
    inventory,
    dryRuns: new DryRuns(cluster, inventory, blueprint.plan.index),
    waiter: waits ? new Waiter(cluster, { seconds: timeoutSeconds, signal }) : undefined,
  };
}

async function report(findings: readonly Finding[], { root, opts, values }: SessionArgs): Promise<void> {
  const awaitsOthers = pulumi.runtime.isDryRun() && opts.dependsOn !== undefined;
  const errors = findings.filter(({ severity, mayArrive }) => severity === "error" && !(mayArrive && awaitsOthers));
  for (const { problem, fix } of findings.filter((finding) => !errors.includes(finding)))
    await pulumi.log.warn(values.redact(`${problem} ${fix}`), root);
  if (errors.length > 0)
    throw new KubeflowError("The preflight found problems, and nothing was written:", ...errors.map(describeFinding));
}

/** Without its checks, only a preview may go on, or a run with the gates off that neither adopts nor deletes anything. */
async function goOnUnchecked(args: SessionArgs, cause: string): Promise<undefined> {
  const { blueprint, root, state } = args;
  const { gates, adopt, protectData } = blueprint.common;
  const [headline] = cause.split("\n");
  await keepRecordedClaims(args);
  if (pulumi.runtime.isDryRun())
    return void (await pulumi.log.warn(`This preview has no preflight. ${headline}`, root));
  if (gates) throw new KubeflowError(cause, "Nothing was written.");
  const refuse = (action: string, alternative: string): KubeflowError =>
    new KubeflowError(
      `This run would ${action}, and the checks that guard against a loss could not look. Nothing was written.`,
      headline,
      `Give the library a \`kubeconfig\` that can read the cluster, or ${alternative}.`,
    );
  if (adopt) throw refuse("adopt objects", "remove `adopt`");
  const departing = protectData ? await state.departing() : [];
  if (departing.length > 0)
    throw refuse(`delete ${listIds(departing)}`, "set `protectData: false` once you have saved what matters");
  return void (await pulumi.log.warn(`Who owns the cluster's objects was not checked. ${headline}`, root));
}

async function keepRecordedClaims({ blueprint, state, root }: SessionArgs): Promise<undefined> {
  for (const { problem, fix } of await keepClaimsInPlace(blueprint, (claim) => state.find(claim)))
    await pulumi.log.warn(`${problem} ${fix}`, root);
  return undefined;
}
