import { randomBytes } from "node:crypto";
import { type Blueprint, ownObjects } from "../../blueprint/blueprint";
import { core, named } from "../../cluster/cluster";
import { never, notYet, OK } from "../../cluster/poll";
import { findObject, type Manifest } from "../../manifest";
import type { Browser } from "../../verify/browser";
import { jobImageOf } from "../../verify/jobs";
import { Skipped, type VerifyContext, type VerifyStep } from "../../verify/step";
import { firstContainer } from "../base";
import { SECRET_REF } from "./object-store";
import { RUNS_CA } from "./profile-hook";
import { namespaceOfRuns } from "./provides";
import type { PipelinesConfig } from "./settings";
import { pipelineSpec, RECEIVED } from "./verify-spec";

const API = "/pipeline/apis/v2beta1";

function variableOf(blueprint: Blueprint, deployment: string, variable: string): string | undefined {
  return firstContainer(ownObjects(blueprint), deployment).env?.find(({ name }) => name === variable)?.value;
}

/** Creates an experiment or a run, and returns its id. These are rows in a database, which outlive their namespace. */
async function create(
  { scratch, until }: VerifyContext,
  browser: Browser,
  kind: "experiment" | "run",
  json: object,
): Promise<string> {
  let id = "";
  await until({ what: `Pipelines to accept the ${kind}` }, async () => {
    const page = await browser.send(`${API}/${kind}s`, { json });
    id = page.json?.[`${kind}_id`];
    // The owner's rights arrive shortly after the profile's namespace does.
    return id ? OK : (page.status === 403 ? notYet : never)(page.summary);
  });
  scratch.removeLater(async () => {
    const page = await browser.send(`${API}/${kind}s/${id}`, { method: "DELETE" });
    if (page.status !== 200) throw new Error(`Pipelines' ${kind} ${id} was not deleted: ${page.summary}`);
  });
  return id;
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

/** Reads the second task's log through the web app, and returns the address of the artifact that it printed. */
async function readLog(
  { until }: VerifyContext,
  browser: Browser,
  pod: Record<string, string>,
  text: string,
): Promise<URL> {
  let uri = "";
  await until({ what: "the web app to show the task's log" }, async () => {
    const page = await browser.send(`/pipeline/k8s/pod/logs?${new URLSearchParams(pod)}`);
    uri = new RegExp(`${RECEIVED} (\\w+://\\S+) ${text}`).exec(page.text)?.[1] ?? "";
    return uri ? OK : notYet(page.summary);
  });
  return new URL(uri);
}

/** Follows the link that the web app shows beside an artifact. */
async function download(browser: Browser, uri: URL, namespace: string, text: string): Promise<void> {
  const source = uri.protocol === "gs:" ? "gcs" : uri.protocol.slice(0, -1);
  const link = `/pipeline/artifacts/${source}/${uri.host}${uri.pathname}?namespace=${namespace}`;
  const page = await browser.send(link);
  if (page.text.trim() !== text) throw new Error(`The web app did not serve the run's artifact: ${page.summary}`);
}

export const pipeline: VerifyStep = {
  name: "pipeline",
  needs: ["pipelines"],
  logsIn: true,
  async run(context) {
    const { blueprint, cluster, direct, scratch, session, until } = context;
    const shared = namespaceOfRuns(blueprint.enabled);
    if (!shared && !blueprint.enabled.profiles) throw new Skipped("components.profiles is off.");
    const { objectStore } = blueprint.enabled.pipelines as PipelinesConfig;
    if (objectStore && !objectStore.accessKey && !scratch.profile && !shared)
      throw new Skipped(
        "The store takes no key, and a new profile has no cloud identity. Name one that has with --profile.",
      );
    const browser = await (shared ? direct(shared, "ml-pipeline-ui") : session());
    const [name, namespace] = [scratch.nameFor("pipeline", Boolean(shared)), shared ?? (await scratch.own())];
    const text = randomBytes(8).toString("hex");
    const experiment = await create(context, browser, "experiment", {
      display_name: name,
      ...(!shared && { namespace }),
    });
    if (!shared) await untilSetUp(context, namespace);
    // Artifacts are sent from inside the task's image. The launcher's has a shell and the public CAs, and busybox has no CA.
    const image = variableOf(blueprint, "ml-pipeline", "V2_LAUNCHER_IMAGE") ?? jobImageOf(blueprint).target;
    const run = await create(context, browser, "run", {
      display_name: name,
      experiment_id: experiment,
      pipeline_spec: pipelineSpec(name, image, text),
    });
    await until({ what: "the run to succeed", pods: name, namespace }, async () => {
      const page = await browser.send(`${API}/runs/${run}`);
      const { state, error } = page.json ?? {};
      if (state === "SUCCEEDED") return OK;
      if (!state) return notYet(page.json?.run_id ? "it has not started" : page.summary);
      return (["FAILED", "CANCELED", "SKIPPED"].includes(state) ? never : notYet)(
        `it is ${state}${error?.message ? `: ${error.message}` : ""}`,
      );
    });

    const query = { labelSelector: `pipeline/runid=${run}` };
    const [workflow] = await cluster.list({ apiVersion: "argoproj.io/v1alpha1", kind: "Workflow" }, namespace, query);
    const pod = (await cluster.list(core("Pod"), namespace, query)).find(({ metadata }) =>
      metadata.annotations?.["workflows.argoproj.io/node-name"]?.endsWith(".read.executor"),
    );
    if (!workflow || !pod) throw new Error("The run succeeded, but the cluster has no pod of its second task.");
    const log = { podname: pod.metadata.name, podnamespace: namespace, createdat: dayOf(workflow) };
    await download(browser, await readLog(context, browser, log, text), namespace, text);
    const result = "One task of a pipeline handed an artifact to the next, and the web app served it and the log";
    if (variableOf(blueprint, "ml-pipeline-ui", "ARGO_ARCHIVE_LOGS") !== "true") return `${result}.`;
    // Pipelines deletes a run's pods after a day, and their logs must outlast them.
    await scratch.delete(pod);
    await until({ what: "the task's pod to go" }, async () => ((await cluster.get(pod)) ? notYet("it is there") : OK));
    await readLog(context, browser, log, text);
    return `${result}, also once its pod was gone.`;
  },
};

function dayOf({ metadata }: Manifest): string {
  return String(metadata.creationTimestamp).slice(0, 10);
}
