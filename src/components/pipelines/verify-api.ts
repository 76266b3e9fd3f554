// How the steps of `verify` call Pipelines. Each request of a user's is sent once, so that a failed first one is seen.
import { type Blueprint, ownObjects } from "../../blueprint/blueprint";
import { core, named } from "../../cluster/cluster";
import { never, notYet, OK, type Verdict } from "../../cluster/poll";
import { messageOf } from "../../errors";
import { findObject, type Loose } from "../../manifest";
import type { Browser, Page } from "../../verify/browser";
import { jobImageOf } from "../../verify/jobs";
import { Skipped, type VerifyContext } from "../../verify/step";
import { firstContainer } from "../base";
import { SECRET_REF } from "./object-store";
import { RUNS_CA } from "./profile-hook";
import { namespaceOfRuns } from "./provides";
import type { PipelinesConfig } from "./settings";

export const API = "/pipeline/apis/v2beta1";
/** By collection, the field that holds a row's id. */
const IDS = {
  experiments: "experiment_id",
  pipelines: "pipeline_id",
  runs: "run_id",
  recurringruns: "recurring_run_id",
};

/** An experiment of the user's, and what a run in it needs. */
export interface Experiment {
  readonly browser: Browser;
  readonly id: string;
  readonly name: string;
  readonly namespace: string;
  readonly image: string;
}

export function variableOf(blueprint: Blueprint, deployment: string, variable: string): string | undefined {
  return firstContainer(ownObjects(blueprint), deployment).env?.find(({ name }) => name === variable)?.value;
}

/** One look at a page while waiting. A request that gets no answer ends the wait. */
export function lookAt(browser: Browser, path: string, judge: (page: Page) => Verdict): Promise<Verdict> {
  return browser.send(path).then(judge, (error: unknown) => never(messageOf(error)));
}

export async function remove(browser: Browser, collection: keyof typeof IDS, id: string): Promise<void> {
  const page = await browser.send(`${API}/${collection}/${id}`, { method: "DELETE" });
  if (page.status !== 200) throw new Error(`Pipelines' ${collection}/${id} was not deleted: ${page.summary}`);
}

/** Returns the id of what it made. That is a row in a database, which outlives its namespace. */
export async function create(
  { scratch }: VerifyContext,
  browser: Browser,
  collection: keyof typeof IDS,
  json: object,
): Promise<string> {
  const page = await browser.send(`${API}/${collection}`, { json });
  const id: string | undefined = page.json?.[IDS[collection]];
  if (!id) throw new Error(`Pipelines did not accept the request: ${page.summary}`);
  scratch.removeLater(() => remove(browser, collection, id));
  return id;
}

/** The owner's rights arrive shortly after a new profile's namespace does. Asking for them touches no database or store. */
export async function untilMember({ until }: VerifyContext, browser: Browser, namespace: string): Promise<void> {
  const path = `/pipeline/apis/v1beta1/auth?resources=VIEWERS&verb=GET&namespace=${namespace}`;
  await until({ what: "the user to have rights in the profile" }, () =>
    lookAt(browser, path, ({ status, summary }) => (status === 200 ? OK : (status === 403 ? notYet : never)(summary))),
  );
}

/** Waits for what Pipelines' hook gives a new profile. */
async function untilSetUp({ blueprint, cluster, until }: VerifyContext, namespace: string): Promise<void> {
  const argo = findObject(ownObjects(blueprint), "ConfigMap", "workflow-controller-configmap");
  const maps = ["kfp-launcher", ...(argo?.data.workflowDefaults?.includes(RUNS_CA) ? [RUNS_CA] : [])];
  const needed = [
    named(core("Secret"), SECRET_REF.secretName, namespace),
    ...maps.map((name) => named(core("ConfigMap"), name, namespace)),
  ];
  await until({ what: "Pipelines to set up the profile" }, async () => {
    const live = await Promise.all(needed.map((object) => cluster.get(object)));
    const missing = needed.find((_, at) => !live[at]);
    return missing ? notYet(`its profile controller has not made the ${missing.kind} ${missing.metadata.name}`) : OK;
  });
}

export async function startExperiment(context: VerifyContext, step: string): Promise<Experiment> {
  const { blueprint, direct, scratch, session } = context;
  const shared = namespaceOfRuns(blueprint.enabled);
  if (!shared && !blueprint.enabled.profiles) throw new Skipped("components.profiles is off.");
  const { objectStore } = blueprint.enabled.pipelines as PipelinesConfig;
  if (objectStore && !objectStore.accessKey && !scratch.profile && !shared)
    throw new Skipped(
      "The store takes no key, and a new profile has no cloud identity. Name one that has with --profile.",
    );
  const browser = await (shared ? direct(shared, "ml-pipeline-ui") : session());
  const [name, namespace] = [scratch.nameFor(step, shared ? true : undefined), shared ?? (await scratch.own())];
  if (!shared) {
    await untilMember(context, browser, namespace);
    await untilSetUp(context, namespace);
  }
  const id = await create(context, browser, "experiments", { display_name: name, ...(!shared && { namespace }) });
  // Artifacts are sent from inside the task's image. The launcher's has a shell and the public CAs, and busybox has no CA.
  const image = variableOf(blueprint, "ml-pipeline", "V2_LAUNCHER_IMAGE") ?? jobImageOf(blueprint).target;
  return { browser, id, name, namespace, image };
}

function verdictOn({ state, error }: Loose): Verdict {
  if (state === "SUCCEEDED") return OK;
  if (!state) return notYet("it has not started");
  return (["FAILED", "CANCELED", "SKIPPED"].includes(state) ? never : notYet)(
    `it is ${state}${error?.message ? `: ${error.message}` : ""}`,
  );
}

/** The names of a run's pods start with that of its experiment. */
export async function untilSucceeded(
  { until }: VerifyContext,
  { browser, name, namespace }: Experiment,
  run: string,
): Promise<void> {
  await until({ what: "the run to succeed", pods: name, namespace }, () =>
    lookAt(browser, `${API}/runs/${run}`, ({ json, summary }) => (json?.run_id ? verdictOn(json) : never(summary))),
  );
}
