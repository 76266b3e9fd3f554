import { expect, onTestFinished, test } from "vitest";
import { RUNS_POLICY } from "../../../src/components/pipelines/runner";
import { oneTaskSpec } from "../../../src/components/pipelines/verify-spec";
import { addToPath } from "../../../stacks/local/shell";
import { eventually } from "../../rig/lab";
import { buildForTests, BUILT } from "../../rig/programs";
import { labIn, startingPoint, step } from "../../rig/world";
import { blocksOf } from "../../support/manual";
import { folderOf, run, succeed } from "../../support/run";
import { expectToServe, startWith } from "./preset";

const lab = labIn("presets");
const started = startingPoint(() => startWith(lab, "pipelines"));

/** Calls the web app, and posts `body` if there is one. */
async function ask(path, body?) {
  const { clusterIP } = (await lab.get("service ml-pipeline-ui -n kubeflow")).spec;
  const posted = body ? ["--json", JSON.stringify(body)] : [];
  return (await succeed(lab.inside(["curl", "--silent", "--noproxy", "*", ...posted, `${clusterIP}/${path}`]))).stdout;
}

test("npm start -- pipelines installs with no failed write and no Istio, and a pipeline runs", async () =>
  expectToServe(lab, await lab.from(started), ["pipeline", "pipeline-rights"]));

const CALL = `cd /var/run/secrets/kubernetes.io/serviceaccount
  call() { curl --silent --cacert ca.crt --header "Authorization: Bearer $(cat token)" "https://$KUBERNETES_SERVICE_HOST/$@"; }`;

/** Starts a run whose one task prints the output of `script`. Gives that, or why the task could not start. */
async function outcomeOf(script, { account = "", env = [] as object[] } = {}) {
  const container = { image: "busybox", command: ["sh", "-c", `${CALL}\necho "saw $(${script})"`], env };
  const workflow = {
    apiVersion: "argoproj.io/v1alpha1",
    kind: "Workflow",
    metadata: { generateName: "rights-" },
    spec: { entrypoint: "task", templates: [{ name: "task", container }] },
  };
  const pipeline_spec = { workflow_manifest: JSON.stringify(workflow) };
  const answer = await ask("apis/v1beta1/runs", { name: "rights", pipeline_spec, service_account: account });
  expect(JSON.parse(answer), answer).toHaveProperty("run.id");
  const ofRun = `-n kubeflow -l pipeline/runid=${JSON.parse(answer).run.id}`;
  return eventually("the task", async () => {
    const [{ status }] = await lab.list(`workflows ${ofRun}`);
    const seen = /^saw (.*)/m.exec((await lab.tryKubectl(`logs ${ofRun} -c main`)).stdout);
    return seen ? seen[1] || "nothing" : status?.finishedAt && status.message;
  });
}

async function tryRunsRights() {
  const secretKeyRef = { name: "mysql-secret", key: "password" };
  const review = JSON.stringify({ apiVersion: "authentication.k8s.io/v1", kind: "SelfSubjectReview" });
  const whoAmI = `call apis/authentication.k8s.io/v1/selfsubjectreviews --json '${review}'`;
  const [read, mounted, account] = await Promise.all([
    outcomeOf("call api/v1/namespaces/kubeflow/secrets/mysql-secret --output /dev/null --write-out '%{http_code}'"),
    outcomeOf("echo $PASSWORD", { env: [{ name: "PASSWORD", valueFrom: { secretKeyRef } }] }),
    outcomeOf(`${whoAmI} | grep -o 'system:serviceaccount:[a-z:-]*'`, { account: "ml-pipeline" }),
  ]);
  return { read, mounted, account };
}

test("a run gets the database's password and the API server's account only while its role and policy are lifted", async () => {
  const { verify } = await lab.from(started);
  const verifyRights = async () => (await run(["sh", "-c", `${verify} --only pipeline-rights`])).stdout;
  // The API server takes a moment to learn of a changed role or binding.
  const untilRights = (outcome) => expect.poll(verifyRights, { timeout: 120_000 }).toMatch(outcome);
  const patch = (id, change) => lab.kubectl(`patch ${id} -n kubeflow --type=json -p ${JSON.stringify([change])}`);
  const [role, binding] = ["role/pipeline-runner", `validatingadmissionpolicybinding/${RUNS_POLICY}`];
  const [names, actions] = ["/rules/0/resourceNames", "/spec/validationActions"];
  const [{ resourceNames }] = (await lab.get(`${role} -n kubeflow`)).rules;
  const { validationActions } = (await lab.get(binding)).spec;
  const password = atob((await lab.get("secret mysql-secret -n kubeflow")).data.password);
  onTestFinished(({ task }) => void (task.result?.state === "fail" && lab.spoil()));

  await step("lifted", async () => {
    await patch(binding, { op: "replace", path: actions, value: ["Audit"] });
    await untilRights(/^FAILED .*was not refused the API server's account/m);
    await patch(role, { op: "remove", path: names });
    await untilRights(/^FAILED .*A run can read the database's password/m);
    expect(await tryRunsRights()).toEqual({
      read: "200",
      mounted: password,
      account: "system:serviceaccount:kubeflow:ml-pipeline",
    });
  });
  await step("put back", async () => {
    await patch(binding, { op: "replace", path: actions, value: validationActions });
    await patch(role, { op: "add", path: names, value: resourceNames });
    await untilRights(/^passed +pipeline-rights/m);
    expect(await tryRunsRights()).toEqual({
      read: "403",
      mounted: expect.stringContaining("A run may not use a Secret of the platform."),
      account: expect.stringContaining("A run's service account needs the role pipeline-runner."),
    });
  });
});

test("the backup guide's commands carry a run and its artifact to a new cluster", async () => {
  await lab.from(started);
  lab.spoil();
  buildForTests(["rclone"]);
  addToPath(BUILT);
  const [open, backUp, restore] = blocksOf("docs/guides/backup.md", "sh");
  const cwd = folderOf();
  const follow = (commands) =>
    succeed(lab.inside(["bash", "-ec", `trap 'kill $(jobs -p)' EXIT\n${open}${commands}`], { cwd }));
  const request = { display_name: "kept", pipeline_spec: oneTaskSpec("remembered", "busybox") };
  const { run_id: id } = JSON.parse(await ask("apis/v2beta1/runs", request));
  const stateOf = async () => JSON.parse(await ask(`apis/v2beta1/runs/${id}`)).state;
  await step("a run", () => eventually("the run", async () => (await stateOf()) === "SUCCEEDED", 300));
  await follow(backUp);
  const { stdout: key } = await succeed(run(["grep", "-rlx", "remembered", "."], { cwd: `${cwd}/store` }));

  await lab.npm("stop");
  await step("a new cluster", () => lab.npm("start", "--", "pipelines"));
  expect(await stateOf()).toBeUndefined();
  await follow(restore);
  expect(await stateOf()).toBe("SUCCEEDED");
  expect(await ask(`artifacts/minio/mlpipeline/${key.trim().slice(2)}`)).toContain("remembered");
});
