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

/** The end of the log of a pod that has failed, since the sandbox goes with the benchmark. */
async function failureIn(lab, namespace) {
  const [pod] = await lab.list(`pods -n ${namespace} --field-selector=status.phase=Failed`);
  if (!pod) return lab.kubectl(`get workflows -n ${namespace}`);
  return (await lab.tryKubectl(`logs ${pod.metadata.name} -n ${namespace} --all-containers --prefix --tail=15`)).output;
}

/** Times a pipeline of `user`'s with and without the guard, in turns. Without it, the Service leads to the server's own port. */
export async function compareRuns(lab, namespace, tasks, rounds) {
  await stopSweeps(lab);
  const send = await loggedIn(lab, FORWARDED, "user");
  // On a loaded machine a look at a run may get no answer, or a proxy's, and that must not end an hour's work.
  async function api(path, body?) {
    const json = body ? ["--json", JSON.stringify(body)] : [];
    const { status, text } = await send(`/pipeline/apis/v2beta1/${path}`, ...json);
    return status === 200 && text.trimEnd().endsWith("}") ? JSON.parse(text) : { refusal: `${status} ${text}` };
  }
  for (const id of ["secret mlpipeline-minio-artifact", "configmap kfp-launcher"])
    await eventually(`the ${id}`, () => lab.get(`${id} -n ${namespace}`));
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
    const { run_id, refusal } = await api("runs", {
      display_name: name,
      experiment_id,
      pipeline_spec: specOf(name, count),
    });
    if (!run_id) throw new Error(`Pipelines did not accept the run: ${refusal}`);
    const look = async () => (await api(`runs/${run_id}`)).state?.match(/SUCCEEDED|FAILED/)?.[0];
    if ((await eventually("the run", () => pause(1500).then(look), 3600)) === "FAILED")
      throw new Error(`The run ${name} failed:\n${await failureIn(lab, namespace)}`);
    const seconds = (performance.now() - began) / 1000;
    console.error(`The run ${name} took ${seconds.toFixed(0)} s.`);
    await send(`/pipeline/apis/v2beta1/runs/${run_id}`, "-XDELETE");
    await lab.kubectl(`delete workflows --all -n ${namespace} --wait=false`);
    // Their removal would otherwise be timed with the next run.
    await eventually(
      "its pods to go",
      async () => !(await lab.kubectl(`get pods -n ${namespace} -l pipeline/runid=${run_id} -o name`)),
      600,
    );
    return seconds;
  }
  const times = { true: [] as number[], false: [] as number[] };
  await time("warm-up", 1);
  try {
    for (let round = 0; round < rounds; round++)
      for (const isOn of round % 2 ? [true, false] : [false, true]) {
        await useGuard(isOn);
        times[`${isOn}`].push(await time(`${isOn ? "guarded" : "unguarded"}-${round}`, tasks));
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
