import { setTimeout as pause } from "node:timers/promises";
import { oneTaskSpec } from "../../src/components/pipelines/verify-spec";
import { FORWARDED, loggedIn } from "../support/curl";
import { eventually } from "../rig/lab";

const CHAINS = 10;

function specOf(name, count) {
  const spec: any = oneTaskSpec(name, "python:3.11");
  const { write } = spec.root.dag.tasks;
  const tasks = Array.from({ length: count }, (_, at) => [
    `task-${at}`,
    { ...write, taskInfo: { name: `task-${at}` }, dependentTasks: at < CHAINS ? [] : [`task-${at - CHAINS}`] },
  ]);
  return { ...spec, root: { dag: { tasks: Object.fromEntries(tasks) } } };
}

/** A sweep would give the nodes of an unguarded run to a profile while that run still uses them. */
async function stopSweeps(lab) {
  const server = "deployment/metadata-grpc-deployment";
  const { containers } = (await lab.get(`${server} -n kubeflow`)).spec.template.spec;
  const { value } = containers.find(({ name }) => name === "guard").env.find(({ name }) => name === "SETTINGS");
  const settings = JSON.stringify({ ...JSON.parse(value), sweepSeconds: 86_400 });
  await lab.kubectl(["set", "env", server, "-n", "kubeflow", "-c", "guard", `SETTINGS=${settings}`]);
  await lab.kubectl(`rollout status ${server} -n kubeflow`);
}

/** Times a pipeline of `user`'s with and without the guard, in turns. Without it, the Service leads to the server's own port. */
export async function compareRuns(lab, namespace, tasks, rounds) {
  await stopSweeps(lab);
  const send = await loggedIn(lab, FORWARDED, "user");
  const api = async (path, body?) =>
    JSON.parse((await send(`/pipeline/apis/v2beta1/${path}`, ...(body ? ["--json", JSON.stringify(body)] : []))).text);
  const { experiment_id } = await eventually("an experiment", () =>
    api("experiments", { display_name: `bench-${Date.now()}`, namespace }).then((made) => made.experiment_id && made),
  );
  const policy = "authorizationpolicy metadata-grpc-deployment-routes";
  const { rules } = (await lab.get(`${policy} -n kubeflow`)).spec;
  async function useGuard(isOn) {
    const patch = (id, path, value) =>
      lab.kubectl(`patch ${id} -n kubeflow --type=json -p ${JSON.stringify([{ op: "replace", path, value }])}`);
    await patch(policy, "/spec/rules", isOn ? rules : [{ to: [{ operation: { notPorts: ["8081"] } }] }]);
    await patch("service metadata-grpc-service", "/spec/ports/0/targetPort", isOn ? 8080 : 8081);
    // Nothing tells when the sidecar has the new listener.
    await pause(15_000);
  }
  async function time(name, count) {
    const began = performance.now();
    const { run_id } = await api("runs", { display_name: name, experiment_id, pipeline_spec: specOf(name, count) });
    const look = async () => (await api(`runs/${run_id}`)).state?.match(/SUCCEEDED|FAILED/)?.[0];
    if ((await eventually("the run", () => pause(1500).then(look), 3600)) === "FAILED")
      throw new Error(`The run ${run_id} failed.`);
    const seconds = (performance.now() - began) / 1000;
    await send(`/pipeline/apis/v2beta1/runs/${run_id}`, "-XDELETE");
    return seconds;
  }
  const times = { true: [] as number[], false: [] as number[] };
  await time("warm-up", 1);
  try {
    for (let round = 0; round < rounds; round++)
      for (const isOn of round % 2 ? [true, false] : [false, true]) {
        await useGuard(isOn);
        times[`${isOn}`].push(await time(`bench-${Date.now()}`, tasks));
      }
  } finally {
    await useGuard(true);
  }
  const median = (values) => values.toSorted((left, right) => left - right)[values.length >> 1];
  const cell = (values) => `${median(values).toFixed(0)} s (${values.map((each) => each.toFixed(0)).join(", ")})`;
  const ratio = (median(times.true) / median(times.false)).toFixed(2);
  console.log("| Tasks | Without the guard | With it | Ratio |\n|---|---|---|---|");
  console.log(`| ${tasks} | ${cell(times.false)} | ${cell(times.true)} | ${ratio} |`);
}
