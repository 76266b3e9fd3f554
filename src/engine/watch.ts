import * as pulumi from "@pulumi/pulumi";
import type { Blueprint } from "../blueprint/blueprint";
import { Cluster } from "../cluster/cluster";
import { connect } from "../cluster/connection";
import { DryRuns } from "../cluster/dry-runs";
import type { Inventory } from "../cluster/inventory";
import { describeFinding, preflight } from "../cluster/preflight";
import { Waiter } from "../cluster/waiter";
import { KubeflowError, messageOf } from "../errors";
import { addressOf } from "./access";
import { known } from "./outputs";
import type { Values } from "./values";

/** The library's own view of the cluster, once the preflight has passed. */
export interface Watch {
  readonly cluster: Cluster;
  readonly inventory: Inventory;
  readonly dryRuns: DryRuns;
  /** Absent in a preview, and when `KUBEFLOW_SKIP_WAITS` is set. */
  readonly waiter?: Waiter;
}

export interface WatchArgs {
  readonly blueprint: Blueprint;
  readonly root: pulumi.Resource;
  readonly provider: pulumi.ProviderResource | undefined;
  readonly opts: pulumi.ComponentResourceOptions;
  readonly owner: string;
  readonly formerNames: Promise<string[]>;
  readonly values: Values;
  readonly signal: AbortSignal;
}

/** Connects and runs the preflight. Undefined when there is no cluster to look at, as before one has been created. */
export async function startWatch({
  blueprint,
  root,
  provider,
  opts,
  owner,
  formerNames,
  values,
  signal,
}: WatchArgs): Promise<Watch | undefined> {
  // A component gets its URN only after everything in its `dependsOn`, which may be what the preflight looks for.
  await known(root.urn);
  const address = await addressOf(provider);
  if (!address) return undefined;
  const isPreview = pulumi.runtime.isDryRun();
  const resolve = async (text: string): Promise<string | undefined> =>
    (await known(values.bind(text) as pulumi.Input<string>))?.value;

  let cluster: Cluster | undefined;
  let result: Awaited<ReturnType<typeof preflight>>;
  try {
    cluster = new Cluster(await connect(address), blueprint.plan.index.kinds);
    result = await preflight({ cluster, blueprint, owner, formerNames: await formerNames, resolve });
  } catch (error) {
    const cause = cluster
      ? `The cluster at ${cluster.connection.server} does not answer: ${messageOf(error)}.`
      : messageOf(error);
    if (!isPreview) throw new KubeflowError(cause, "Nothing was written.");
    await pulumi.log.warn(`This preview has no preflight. ${cause.split("\n")[0]}`, root);
    return undefined;
  }

  const awaitsOthers = isPreview && opts.dependsOn !== undefined;
  const errors = result.findings.filter(
    ({ severity, mayArrive }) => severity === "error" && !(mayArrive && awaitsOthers),
  );
  for (const { problem, fix } of result.findings.filter((finding) => !errors.includes(finding))) {
    await pulumi.log.warn(values.redact(`${problem} ${fix}`), root);
  }
  if (errors.length > 0)
    throw new KubeflowError("The preflight found problems, and nothing was written:", ...errors.map(describeFinding));
  const waits = !isPreview && !process.env.KUBEFLOW_SKIP_WAITS;
  return {
    cluster,
    inventory: result.inventory!,
    dryRuns: new DryRuns(cluster, result.inventory!, blueprint.plan.index),
    waiter: waits ? new Waiter(cluster, { seconds: blueprint.common.timeoutSeconds, signal }) : undefined,
  };
}
