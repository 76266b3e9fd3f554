import type { Blueprint } from "../../blueprint/blueprint";
import { never, notYet, OK } from "../../cluster/poll";
import type { Manifest } from "../../manifest";
import { shellPod, untilCondition } from "../../verify/jobs";
import type { VerifyStep } from "../../verify/step";
import { tryWalls } from "./verify-walls";

/** Katib's collector starts after the trial's own container, and fails if that has ended. Kubernetes then runs the pod again. */
const TRAIN = "sleep 10; echo score=${trialParameters.x}";

/** One trial, which reports its parameter as its metric. Of Katib's algorithms, Sobol's has the smallest image. */
function experimentIn(name: string, namespace: string, blueprint: Blueprint): Manifest {
  const template = shellPod(blueprint, "trial", TRAIN);
  return {
    apiVersion: "kubeflow.org/v1beta1",
    kind: "Experiment",
    metadata: { name, namespace },
    spec: {
      objective: { type: "maximize", objectiveMetricName: "score" },
      algorithm: { algorithmName: "sobol" },
      parallelTrialCount: 1,
      maxTrialCount: 1,
      maxFailedTrialCount: 1,
      parameters: [{ name: "x", parameterType: "int", feasibleSpace: { min: "1", max: "9" } }],
      trialTemplate: {
        primaryContainerName: "trial",
        trialParameters: [{ name: "x", reference: "x" }],
        trialSpec: { apiVersion: "batch/v1", kind: "Job", spec: { template } },
      },
    },
  };
}

export const experiment: VerifyStep = {
  name: "katib",
  needs: ["katib", "profiles"],
  logsIn: true,
  async run(context) {
    const { blueprint, scratch, session, until } = context;
    const browser = await session();
    const object = experimentIn(scratch.nameFor("katib"), await scratch.own(), blueprint);
    scratch.note(object);
    await until({ what: "Katib to accept the experiment" }, async () => {
      const page = await browser.send("/katib/create_experiment/", { json: { postData: object } });
      if (page.status !== 200) return (page.status === 403 ? notYet : never)(page.summary);
      return (await context.cluster.get(object)) ? OK : never(`no Experiment exists, though ${page.summary}`);
    });
    const { status } = await untilCondition(context, object, "Succeeded");
    const { bestTrialName, parameterAssignments, observation } = status.currentOptimalTrial ?? {};
    const [given, recorded] = [parameterAssignments?.[0]?.value, observation?.metrics?.[0]?.latest];
    if (given === undefined || Number(recorded) !== Number(given))
      throw new Error(
        `The experiment ended, but its trial printed the metric ${given} and Katib recorded ${recorded}.`,
      );
    await tryWalls(context, object, bestTrialName);
    return "An experiment was submitted through the gateway, and Katib recorded its trial's metric, which another profile could not read or write.";
  },
};
