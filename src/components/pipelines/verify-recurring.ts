import { never, notYet, OK } from "../../cluster/poll";
import type { Page } from "../../verify/browser";
import type { VerifyStep } from "../../verify/step";
import { API, create, lookAt, remove, startExperiment, untilSucceeded } from "./verify-api";
import { oneTaskSpec } from "./verify-spec";

const INTERVAL_SECONDS = 10;

function runsOn({ json }: Page): { run_id: string; recurring_run_id?: string }[] {
  return json?.runs ?? [];
}

export const recurringRun: VerifyStep = {
  name: "recurring-run",
  needs: ["pipelines"],
  logsIn: true,
  async run(context) {
    const { scratch, until } = context;
    const experiment = await startExperiment(context, "recurring");
    const { browser, id, name, namespace, image } = experiment;
    const list = `${API}/runs?experiment_id=${id}`;
    // This is given first, so that it is done once the schedule has been deleted and can start no more.
    scratch.removeLater(async () => {
      const page = await browser.send(list);
      if (page.status !== 200)
        throw new Error(`The runs of Pipelines' experiment ${id} were not deleted: ${page.summary}`);
      for (const { run_id } of runsOn(page)) await remove(browser, "runs", run_id);
    });
    const schedule = await create(context, browser, "recurringruns", {
      display_name: name,
      experiment_id: id,
      pipeline_spec: oneTaskSpec(name, image),
      trigger: { periodic_schedule: { interval_second: INTERVAL_SECONDS } },
      max_concurrency: 1,
      no_catchup: true,
      mode: "ENABLE",
    });
    let run = "";
    await until({ what: "the schedule to start a run", pods: name, namespace }, () =>
      lookAt(browser, list, (page) => {
        if (page.status !== 200) return never(page.summary);
        run = runsOn(page).find(({ recurring_run_id }) => recurring_run_id === schedule)?.run_id ?? "";
        return run ? OK : notYet("the experiment has no run of it");
      }),
    );
    const page = await browser.send(`${API}/recurringruns/${schedule}:disable`, { method: "POST" });
    if (page.status !== 200) throw new Error(`The recurring run was not disabled: ${page.summary}`);
    await untilSucceeded(context, experiment, run);
    return "A recurring run started a run by its schedule, and that run succeeded.";
  },
};
