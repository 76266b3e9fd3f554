// `user` has a private pipeline, a run and a shared pipeline. `other`, of another team, tries them.
import { randomBytes } from "node:crypto";
import { afterAll, beforeAll, expect, test } from "vitest";
import { oneTaskSpec } from "../../../src/components/pipelines/verify-spec";
import { email } from "../../support/curl";
import { eventually } from "../../rig/lab";
import { fileOf } from "../../support/run";
import { lab, onPlatform, OTHER_TEAM, sessionOf, TEAM } from "./platform";

const [THEIRS, OURS] = [TEAM, OTHER_TEAM];
const NAME = `walls-${randomBytes(3).toString("hex")}`;
const SPEC: any = oneTaskSpec(NAME, "python:3.11");
SPEC.root.dag.tasks.write.cachingOptions = { enableCache: true };

const rbac = (kind, rest) => ({
  apiVersion: "rbac.authorization.k8s.io/v1",
  kind,
  metadata: { name: NAME, namespace: "kubeflow" },
  ...rest,
});
/** As the manual has it. */
const PUBLISHER = [
  rbac("Role", {
    rules: [{ apiGroups: ["pipelines.kubeflow.org"], resources: ["pipelines"], verbs: ["create", "delete"] }],
  }),
  rbac("RoleBinding", {
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: NAME },
    subjects: [{ kind: "User", name: email("user") }],
  }),
];

const GRPC = `import grpc, json, sys
def field(number, value):
    value = value.encode() if isinstance(value, str) else value
    return bytes([number << 3 | 2] + ([len(value)] if len(value) < 128 else [len(value) & 127 | 128, len(value) >> 7])) + value
def call(method, message):
    try:
        grpc.insecure_channel("ml-pipeline.kubeflow:8887").unary_unary("/api.TaskService/" + method)(message, timeout=60)
        print("served")
    except grpc.RpcError as error:
        print(error.details())
def look(namespace):
    call("ListTasksV1", field(5, json.dumps({"predicates": [{"op": "EQUALS", "key": "namespace", "stringValue": namespace}]})))
`;

beforeAll(onPlatform);

let user, other, pipeline, version, shared, run, theirExperiment, ourExperiment;
const made: [any, string][] = [];
const file = () => `uploadfile=@${fileOf(SPEC)}`;
const session = async (name) => {
  const send = await sessionOf(name);
  return async (path, ...args) => {
    const json = typeof args[0] === "object" ? ["--json", JSON.stringify(args[0])] : args;
    const { status, text } = await send(`/pipeline/apis/v2beta1/${path}`, ...json);
    return { status, text, ...(text.startsWith("{") && { json: JSON.parse(text) }) };
  };
};
const create = async (who, path, key, ...args) => {
  const { json, text } = await who(path, ...args);
  expect(json?.[key], text).toBeDefined();
  made.unshift([who, `${path.split(/[/?]/)[0]}/${json[key]}${key === "pipeline_id" ? "?cascade=true" : ""}`]);
  return json[key];
};
const runOf = (experiment_id, pipeline_id, more = {}) => ({
  ...{ display_name: NAME, experiment_id, pipeline_version_reference: { pipeline_id } },
  ...more,
});
const succeeds = (who, id) =>
  eventually("the run", async () => (await who(`runs/${id}`)).json?.state === "SUCCEEDED", 600);
const inNotebook = async (...command) =>
  (await lab.kubectl(["exec", "-n", OURS, "stored-0", "-c", "stored", "--", ...command])).trim();
const schedule = { trigger: { periodic_schedule: { interval_second: 5 } }, max_concurrency: 1, no_catchup: true };

beforeAll(async () => {
  await lab.apply(PUBLISHER);
  [user, other] = [await session("user"), await session("other")];
  const experiment = (who, namespace) => create(who, "experiments", "experiment_id", { display_name: NAME, namespace });
  [theirExperiment, ourExperiment] = [await experiment(user, THEIRS), await experiment(other, OURS)];
  pipeline = await create(user, `pipelines/upload?name=${NAME}&namespace=${THEIRS}`, "pipeline_id", "-F", file());
  shared = await create(user, `pipelines/upload?name=${NAME}-shared`, "pipeline_id", "-F", file());
  version = (await user(`pipelines/${pipeline}/versions`)).json.pipeline_versions[0].pipeline_version_id;
  run = await create(user, "runs", "run_id", runOf(theirExperiment, pipeline));
  await succeeds(user, run);
});
afterAll(async () => {
  for (const [who, path] of made) await who(path, "-XDELETE");
  await lab.kubectl("delete --ignore-not-found --wait=false -f -", PUBLISHER);
});

test("a pod reads and writes only its own profile's cache", async () => {
  const task = `field(2, "${THEIRS}") + field(3, "pipeline/a") + field(4, "${run}") + field(5, "1") + field(6, b"\\x08\\x01") + field(8, "a")`;
  const script = `${GRPC}look("${OURS}")\nlook("${THEIRS}")\ncall("ListTasksV1", b"")\ncall("CreateTaskV1", field(1, ${task}))`;
  const refused = expect.stringContaining(`Only the pods of ${THEIRS}`);
  expect((await inNotebook("python", "-c", script)).split("\n")).toEqual([
    "served",
    refused,
    expect.stringContaining("must name its namespace"),
    refused,
  ]);
});

test("a team's second run takes its task from the cache", async () => {
  const again = await create(user, "runs", "run_id", runOf(theirExperiment, pipeline));
  await succeeds(user, again);
  const executors = async (id) =>
    (await lab.list(`pods -n ${THEIRS} -l pipeline/runid=${id}`)).filter(({ metadata }) =>
      metadata.name.includes("container-impl"),
    ).length;
  expect([await executors(run), await executors(again)]).toEqual([1, 0]);
});

test("another team's pipeline is not found by its name, nor run or scheduled by its id", async () => {
  expect((await user(`pipelines/names/${NAME}?namespace=${THEIRS}`)).status).toBe(200);
  const byVersion = { pipeline_version_reference: { pipeline_version_id: version } };
  const answers = [
    await other(`pipelines/names/${NAME}`),
    await other("runs", runOf(ourExperiment, pipeline)),
    await other("recurringruns", runOf(ourExperiment, "", { ...schedule, ...byVersion, mode: "DISABLE" })),
  ];
  expect(answers.map(({ status }) => status)).toEqual([400, 403, 403]);
});

test("a run is deleted by its own team, and by no other", async () => {
  const id = await create(user, "runs", "run_id", runOf(theirExperiment, pipeline));
  expect((await other(`runs/${id}`, "-XDELETE")).status).toBe(403);
  await succeeds(user, id);
  expect((await user(`runs/${id}`, "-XDELETE")).status).toBe(200);
});

test("a shared pipeline is read and run by all, and changed only by its publishers", async () => {
  expect((await other("pipelines?page_size=200")).text).toContain(shared);
  const id = await create(other, "runs", "run_id", runOf(ourExperiment, shared));
  await other(`runs/${id}:terminate`, "-XPOST");
  const addVersion = (who, name) => who(`pipelines/upload_version?name=${name}&pipelineid=${shared}`, "-F", file());
  expect((await addVersion(user, "second")).status).toBe(200);
  const answers = [
    await addVersion(other, "third"),
    await other(`pipelines/upload?name=${NAME}-another`, "-F", file()),
    await other(`pipelines/${shared}?cascade=true`, "-XDELETE"),
  ];
  expect(answers.map(({ status }) => status)).toEqual([403, 403, 403]);
});

test("the SDK uploads to a notebook's own profile, and finds its pipelines there", async () => {
  const script = `import kfp
open("/tmp/p.yaml", "w").write(${JSON.stringify(JSON.stringify(SPEC))})
client = kfp.Client()
made = client.upload_pipeline("/tmp/p.yaml", "${NAME}-sdk")
client.upload_pipeline_version("/tmp/p.yaml", "second", pipeline_name="${NAME}-sdk")
names, token = [], ""
while token is not None:
    page = client.list_pipelines(page_token=token, page_size=1, sort_by="name desc")
    names, token = names + [each.name for each in page.pipelines], page.next_page_token
versions = client.list_pipeline_versions(made.pipeline_id).pipeline_versions
for each in versions:
    client.delete_pipeline_version(made.pipeline_id, each.pipeline_version_id)
client.delete_pipeline(made.pipeline_id)
print(made.namespace, len(versions), *[name for name in names if name.startswith("${NAME}")])`;
  expect((await inNotebook("python", "-c", script)).split("\n").at(-1)).toBe(`${OURS} 2 ${NAME}-sdk ${NAME}-shared`);
});

test("no SQL comes in by a page token or a metric's name, and the server does not fetch from itself", async () => {
  const token = { SortByFieldName: "UUID", KeyFieldName: "UUID", ModelName: "" };
  const tokenWith = (prefix) =>
    encodeURIComponent(btoa(JSON.stringify({ ...token, SortByFieldPrefix: prefix, KeyFieldPrefix: "" })));
  const list = `experiments?namespace=${OURS}&page_token=`;
  expect((await other(list + tokenWith(""))).status).toBe(200);
  const package_url = { pipeline_url: "http://localhost:8888/apis/v2beta1/healthz" };
  const answers = [
    await other(list + tokenWith("(SELECT 1), ")),
    await other(`runs?namespace=${OURS}&sort_by=metric:a'`),
    await other("pipelines/create", { pipeline: { name: NAME, namespace: OURS }, pipeline_version: { package_url } }),
  ];
  expect(answers.map(({ text }) => text)).toEqual(
    ["not a page token", "sort_by takes", "imported only from"].map((words) => expect.stringContaining(words)),
  );
});

test("a team's own Workflow does not overwrite another team's run", async () => {
  const labels = { "pipeline/runid": run };
  const spec = { entrypoint: "wait", templates: [{ name: "wait", suspend: {} }] };
  const workflow = {
    apiVersion: "argoproj.io/v1alpha1",
    kind: "Workflow",
    metadata: { name: NAME, namespace: OURS, labels },
    spec,
  };
  await lab.kubectl(["create", `--as=${email("other")}`, "-f", "-"], workflow);
  try {
    await eventually(
      "the Workflow's report",
      async () => {
        const isOverwritten = (await user(`runs/${run}`)).json.state !== "SUCCEEDED";
        const log = await lab.kubectl("logs -n kubeflow deployment/ml-pipeline-persistenceagent --since=2m");
        return (
          isOverwritten || log.split("\n").some((line) => line.includes(NAME) && line.includes("another profile's run"))
        );
      },
      120,
    );
    expect((await user(`runs/${run}`)).json.state).toBe("SUCCEEDED");
  } finally {
    await lab.kubectl(["delete", "workflow", "-n", OURS, NAME]);
  }
});

test("a schedule runs a pipeline's latest version, and an edit of it starts nothing in another team's experiment", async () => {
  const own = await create(
    other,
    `pipelines/upload?name=scheduled-${NAME}&namespace=${OURS}`,
    "pipeline_id",
    "-F",
    file(),
  );
  const id = await create(
    other,
    "recurringruns",
    "recurring_run_id",
    runOf(ourExperiment, own, { ...schedule, mode: "ENABLE" }),
  );
  const runsIn = async (who, experiment) =>
    ((await who(`runs?experiment_id=${experiment}`)).json.runs ?? []).filter((each) => each.recurring_run_id === id);
  await eventually("a scheduled run", async () => (await runsIn(other, ourExperiment)).length > 0);
  const { name } = (await lab.list(`scheduledworkflows -n ${OURS}`)).find(
    ({ metadata }) => metadata.uid === id,
  ).metadata;
  const patch = JSON.stringify({ spec: { experimentId: theirExperiment, maxConcurrency: 10 } });
  await lab.kubectl([
    "patch",
    `--as=${email("other")}`,
    "scheduledworkflow",
    "-n",
    OURS,
    name,
    "--type=merge",
    "-p",
    patch,
  ]);
  try {
    await eventually(
      "the schedule's next try",
      async () => {
        const log = await lab.kubectl("logs -n kubeflow deployment/ml-pipeline-scheduledworkflow --since=2m");
        const isRefused = log
          .split("\n")
          .some((line) => line.includes(name) && line.includes("names another experiment"));
        return isRefused || (await runsIn(user, theirExperiment)).length > 0;
      },
      120,
    );
    expect(await runsIn(user, theirExperiment)).toEqual([]);
  } finally {
    await other(`recurringruns/${id}:disable`, "-XPOST");
    for (const [who, experiment] of [
      [user, theirExperiment],
      [other, ourExperiment],
    ])
      for (const { run_id } of await runsIn(who, experiment)) await who(`runs/${run_id}`, "-XDELETE");
  }
});
