// What users' jobs must do beyond the steps of `verify`.
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { eventually } from "../../rig/lab";
import * as frameworks from "../../support/frameworks";
import { object } from "../../support/objects";
import { callersOf, lab, onPlatform, OTHER_TEAM, TEAM, UNDECLARED } from "./platform";

let own, foreign;
beforeAll(async () => {
  await onPlatform();
  const [[inside], [outside]] = await Promise.all([UNDECLARED, TEAM].map(callersOf));
  [own, foreign] = [inside, (url) => outside(url, "-m5")];
});

test("Pipelines' SDK submits a run from a notebook", () => frameworks.pipelinesSdkWorks(lab, OTHER_TEAM, "stored"));

test("Trainer's SDK has two nodes of PyTorch all-reduce", () => frameworks.trainerSdkWorks(lab, TEAM, "stored"));

test("a StatefulSet waits for its queue", () => frameworks.statefulSetWaitsForItsQueue(lab, TEAM));

test("Ray runs a task in a profile that is not declared, and its head answers no other", () =>
  frameworks.rayRunsATask(lab, UNDECLARED, { own, foreign }));

test("a TrainJob's pod answers its own profile and no other, even in a profile that is not declared", async () => {
  const trainer = { image: "busybox", command: ["sh", "-c", "echo here >/tmp/index.html; httpd -f -p 29500 -h /tmp"] };
  const spec = { runtimeRef: { name: "torch-distributed" }, trainer };
  const job = object("trainer.kubeflow.org/v1alpha1", "TrainJob", `${UNDECLARED}/open`, { spec });
  await lab.apply(job);
  onTestFinished(() => lab.kubectl("delete --wait=false -f -", job));
  const address = await eventually("the job's pod", async () => {
    const [pod] = await lab.list(`pods -n ${UNDECLARED} -l jobset.sigs.k8s.io/jobset-name=open`);
    return pod?.status.podIP;
  });
  await eventually("its own profile to get through", async () => (await own(`${address}:29500`)) === "here 200");
  expect(await foreign(`${address}:29500`)).toBe("000");
});
