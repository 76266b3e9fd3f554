import { core, named } from "../../cluster/cluster";
import { never, notYet, OK } from "../../cluster/poll";
import type { Browser } from "../../verify/browser";
import { jobImageOf } from "../../verify/jobs";
import type { VerifyContext, VerifyStep } from "../../verify/step";

const NAME = "verify-pipeline";
const API = "/pipeline/apis/v2beta1";

/** A pipeline of one container, as Pipelines' compiler writes it. Caching is off, so that the container really runs. */
function pipelineSpec(image: string): object {
  return {
    schemaVersion: "2.1.0",
    sdkVersion: "kfp-2.16.0",
    pipelineInfo: { name: NAME },
    root: {
      dag: {
        tasks: { greet: { taskInfo: { name: "greet" }, componentRef: { name: "comp-greet" }, cachingOptions: {} } },
      },
    },
    components: { "comp-greet": { executorLabel: "exec-greet" } },
    deploymentSpec: { executors: { "exec-greet": { container: { image, command: ["echo", "verified"] } } } },
  };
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

export const pipeline: VerifyStep = {
  name: "pipeline",
  needs: ["pipelines", "profiles"],
  logsIn: true,
  async run(context) {
    const { blueprint, cluster, scratch, session, until } = context;
    const browser = await session();
    const namespace = await scratch.own();
    const experiment = await create(context, browser, "experiment", { display_name: NAME, namespace });
    await until({ what: "Pipelines to set up the profile" }, async () =>
      (await cluster.get(named(core("Secret"), "mlpipeline-minio-artifact", namespace)))
        ? OK
        : notYet("its profile controller has not given the namespace a key to the object store"),
    );
    const run = await create(context, browser, "run", {
      display_name: NAME,
      experiment_id: experiment,
      pipeline_spec: pipelineSpec(jobImageOf(blueprint).target),
    });
    await until({ what: "the run to succeed", pods: NAME }, async () => {
      const page = await browser.send(`${API}/runs/${run}`);
      const { state, error } = page.json ?? {};
      if (state === "SUCCEEDED") return OK;
      if (!state) return notYet(page.summary);
      return (["FAILED", "CANCELED", "SKIPPED"].includes(state) ? never : notYet)(
        `it is ${state}${error?.message ? `: ${error.message}` : ""}`,
      );
    });
    return "A pipeline was submitted through the gateway, and its run succeeded.";
  },
};
