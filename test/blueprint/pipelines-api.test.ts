import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import http2 from "node:http2";
import https from "node:https";
import { buffer, text } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { privateCa } from "../support/certificates";
import { GATEWAY, passes } from "../support/mesh";
import { platform } from "../support/platform";
import { folderOf, freePort, run } from "../support/run";
import { HAS_UPSTREAM, nextRelease, only, releaseAt } from "../support/upstream";

const withPipelines = (pipelines: any = true, args = {}) =>
  platform({ components: only({ certManager: true, istio: true, gateway: true, pipelines }), ...args });
const id = (digit) => "00000000-0000-0000-0000-00000000000" + digit;
/** Each names a pipeline, a version, an experiment, a run and a recurring run of one namespace. */
const [MINE, THEIRS, SHARED, UNKNOWN] = [1, 2, 3, 4].map(id);
/** Runs whose experiments have been deleted. */
const [MY_ORPHAN, THEIR_ORPHAN] = [5, 6].map(id);
const HOMES = { [MY_ORPHAN]: "mine", [THEIR_ORPHAN]: "theirs", [MINE]: "mine", [THEIRS]: "theirs", [SHARED]: "" };
const [V1, V2] = ["/apis/v1beta1", "/apis/v2beta1"];
const account = (name) => `cluster.local/ns/kubeflow/sa/${name}`;
const SCHEDULED = "/kubeflow.pipelines.backend.api.v2beta1.RunService/CreateRun";
const REPORT = "/api.ReportService/ReportWorkflowV1";

describe.skipIf(!HAS_UPSTREAM)("the mesh before Pipelines", () => {
  describe.each([
    ["this release", () => ({})],
    ["the next", nextRelease],
    ["an older one", () => releaseAt("v1.10.2")],
  ])("of %s", (_, release) => {
    let result;
    beforeAll(() => void (result = withPipelines(true, release())));
    const passesTo = (name, port, route?, caller?) =>
      passes(result.objects, result.get(`Deployment/kubeflow/${name}`), port, route, { caller });

    test("leads the Service to the guard, and closes the server's own ports", () => {
      const { ports } = result.get("Service/kubeflow/ml-pipeline").spec;
      expect(ports.map(({ targetPort }) => targetPort)).toEqual([9888, 9887]);
      expect([9888, 8888, 8887].map((port) => passesTo("ml-pipeline", port, `GET ${V2}/runs`))).toEqual([
        true,
        false,
        false,
      ]);
    });

    test.each([
      `GET /apis/v1alpha1/runs/${MINE}/nodes/a/log`,
      "GET /apis/v1alpha1/tasks",
      "GET /metrics",
      `GET ${V2}/runs/${MINE}/nodes/a/artifacts/b:read`,
      `POST ${V1}/visualizations/mine`,
      `POST ${V2}/workflows`,
      `PATCH ${V2}/runs/${MINE}`,
    ])("closes %s", (route) => {
      expect(passesTo("ml-pipeline", 9888, route)).toBe(false);
      expect(passesTo("ml-pipeline-ui", 3000, route.replace(" ", " /pipeline"), GATEWAY)).toBe(false);
    });

    test("keeps each gRPC method to its callers", () => {
      const callers = [undefined, account("ml-pipeline-persistenceagent"), account("ml-pipeline-scheduledworkflow")];
      const open = (method) => callers.map((caller) => passesTo("ml-pipeline", 9887, `POST ${method}`, caller));
      expect(open("/api.TaskService/ListTasksV1")).toEqual([true, true, true]);
      expect(open(REPORT)).toEqual([false, true, false]);
      expect(open(SCHEDULED)).toEqual([false, false, true]);
      expect(open("/api.RunService/ListRunsV1")).toEqual([false, false, false]);
    });

    test("opens the web app's pages", () => {
      for (const path of ["/", "/static/a.js", "/artifacts/get", "/k8s/pod/logs", `${V2}/runs/${MINE}`])
        expect(passesTo("ml-pipeline-ui", 3000, `GET /pipeline${path}`, GATEWAY), path).toBe(true);
    });

    test("has no cache of version 1 pipelines", () =>
      expect(
        result.objects.filter(({ kind, metadata }) => kind !== "NetworkPolicy" && metadata.name.includes("cache")),
      ).toEqual([]));
  });
});

describe.skipIf(!HAS_UPSTREAM)("the guard of Pipelines' API", () => {
  let guard, servers, ports, session;
  const json = (response, status, body) => response.writeHead(status).end(JSON.stringify(body));

  /** Stands for the API server: it reads by id, lists three pipelines of each namespace, and repeats all else. */
  async function api(incoming, response) {
    const { pathname, searchParams: query } = new URL(incoming.url, "http://any");
    const found = incoming.method === "GET" && /[\da-f-]{36}$/.exec(pathname)?.[0];
    if (found) {
      const [namespace, user] = [HOMES[found], incoming.headers["kubeflow-userid"]];
      if (namespace === undefined) return json(response, 404, { message: "not found" });
      if (namespace && user !== namespace && user !== "system:serviceaccount:kubeflow:ml-pipeline")
        return json(response, 403, { message: "not authorized" });
      if (pathname.startsWith(`${V1}/runs/`)) return json(response, 200, { run: reference("NAMESPACE", namespace) });
      const experiment_id = [MY_ORPHAN, THEIR_ORPHAN].includes(found) ? UNKNOWN : found;
      const ids = { pipeline_id: found, experiment_id, pipeline_version_reference: { pipeline_id: found } };
      return json(response, 200, { ...ids, ...(!pathname.includes("/runs/") && { namespace }) });
    }
    if (incoming.method === "GET" && pathname.endsWith("/pipelines")) {
      const isReferred = query.get("resource_reference_key.type") === "NAMESPACE";
      const home = pathname.startsWith(V2)
        ? query.get("namespace")
        : isReferred && query.get("resource_reference_key.id");
      const from = query.get("page_token") ? JSON.parse(atob(query.get("page_token")!)).KeyFieldValue : 0;
      const to = from + Number(query.get("page_size") ?? 20);
      const pipelines = [0, 1, 2].slice(from, to).map((at) => ({ name: (home || "shared") + at }));
      return json(response, 200, {
        pipelines,
        total_size: 3,
        ...(to < 3 && { next_page_token: token({ KeyFieldValue: to }) }),
      });
    }
    json(response, 200, { url: incoming.url, type: incoming.headers["content-type"], body: await text(incoming) });
  }

  /** Stands for Kubernetes: `publisher` may share, and the address 10.0.0.1 is a pod's of `mine`. */
  async function kubernetes(incoming, response) {
    const { spec } = JSON.parse((await text(incoming)) || "{}");
    const url = decodeURIComponent(incoming.url);
    if (url.includes("/down/")) return json(response, 500, {});
    if (!spec) return json(response, 200, { items: /\/mine\/pods.*podIP=10.0.0.1,/.test(url) ? [{ spec: {} }] : [] });
    const user = { username: "system:serviceaccount:mine:default-editor" };
    json(response, 201, { status: { authenticated: spec.token === "good", user, allowed: spec.user === "publisher" } });
  }

  beforeAll(async () => {
    const ca = privateCa("a/a", "localhost");
    const { "tls.crt": cert, "tls.key": key } = ca.secret.stringData;
    const grpc = http2.createServer().on("stream", async (stream) => {
      const body = await buffer(stream.iterator({ destroyOnReturn: false }));
      stream.respond({ ":status": 200 }, { waitForTrailers: true });
      stream.on("wantTrailers", () => stream.sendTrailers({ "grpc-status": "0" })).end(body);
    });
    servers = [createServer(api), grpc, https.createServer({ cert, key }, kubernetes)];
    await Promise.all(servers.map((server) => once(server.listen(0, "127.0.0.1"), "listening")));
    const [rest, rpc, cluster] = servers.map((server) => server.address().port);
    ports = { rest: { server: rest, guard: await freePort() }, grpc: { server: rpc, guard: await freePort() } };
    const { data } = withPipelines({ importFrom: ["https://git.example.com"] }, nextRelease()).get(
      "ConfigMap/kubeflow/ml-pipeline-guard",
    );
    const accountFolder = folderOf({ "ca.crt": readFileSync(ca.file), token: "own" });
    const settings = { ...JSON.parse(data["settings.json"]), ports, accountFolder, listenOn: "127.0.0.1" };
    const cwd = folderOf({ ...data, "settings.json": settings });
    const env = {
      ...{ SETTINGS_FILE: "settings.json", POD_NAMESPACE: "kubeflow" },
      ...{ KUBERNETES_SERVICE_HOST: "localhost", KUBERNETES_SERVICE_PORT: cluster },
    };
    guard = run([process.execPath, "api-guard.cjs"], { cwd, env }).child;
    await once(guard.stdout, "data");
    session = http2.connect(`http://127.0.0.1:${ports.grpc.guard}`).on("error", () => {});
  });
  afterAll(() => void (session?.destroy(), guard?.kill("SIGKILL"), servers?.forEach((server) => server.close())));

  const [USER, PUBLISHER] = ["mine", "publisher"].map((name) => ({ "kubeflow-userid": name }));
  const POD = { authorization: "Bearer good" };
  async function send(route, body?, headers: any = USER) {
    const [method, path] = route.split(" ");
    const sending = request({ host: "127.0.0.1", port: ports.rest.guard, method, path, headers });
    const [response] = await once(sending.end(typeof body === "object" ? JSON.stringify(body) : body), "response");
    return { status: response.statusCode, ...JSON.parse(await text(response)) };
  }
  function token(more = {}) {
    const names = {
      SortByFieldName: "Name",
      SortByFieldPrefix: "pipelines.",
      KeyFieldName: "UUID",
      KeyFieldPrefix: "",
    };
    return btoa(JSON.stringify({ ...names, ModelName: "pipelines.", ...more }));
  }
  const paged = (more, name = "page_token") => `GET ${V2}/runs?${name}=${encodeURIComponent(token(more))}`;
  const reference = (type, id) => ({ resource_references: [{ key: { type, id } }] });
  const from = (pipeline_url) => ({ package_url: { pipeline_url } });
  const SOURCE = from("https://git.example.com/a.yaml");

  test.each<any>([
    [`POST ${V2}/runs/${MINE}:archive`, undefined, 200],
    [`POST ${V1}/runs/${MINE}:reportMetrics`, undefined, 403],
    [`GET ${V2}/runs/search`, undefined, 403],
    [`GET ${V2}/pipelines/names/a%2F..%2Fb?namespace=mine`, undefined, 403],
    [`GET ${V2}/pipelines/names/a?namespace=mine`, undefined, 200],
    [`GET ${V2}/pipelines/names/a`, undefined, 400],
    [`GET ${V1}/namespaces/-/pipelines/a`, undefined, 400],
    [paged({ Filter: { EQ: { "pipelines.Name": ["a'"] }, IN: null } }), undefined, 200],
    [paged({ SortByFieldName: "1)" }), undefined, 400],
    [paged({ KeyFieldPrefix: "(SELECT 1)," }, "pageToken"), undefined, 400],
    [paged({ Filter: { eq: { "1=1 OR Name": ["a"] } } }), undefined, 400],
    [`GET ${V2}/runs?sort_by=metric:accuracy+desc`, undefined, 200],
    [`GET ${V2}/runs?sortBy=metric:a'`, undefined, 400],
    [`POST ${V2}/runs`, { pipeline_version_reference: { pipeline_id: MINE, pipeline_version_id: SHARED } }, 200],
    [`POST ${V2}/runs`, { pipeline_version_reference: { pipeline_id: THEIRS } }, 403],
    [`POST ${V2}/recurringruns`, { pipelineVersionReference: { pipelineVersionId: THEIRS } }, 403],
    [`POST ${V2}/runs`, { pipeline_spec: { PipelineInfo: { Name: `pipelines/${THEIRS}` } } }, 400],
    [`POST ${V2}/runs`, { runId: THEIRS }, 400],
    [`POST ${V2}/runs`, { recurring_run_id: THEIRS }, 400],
    [`POST ${V1}/runs`, { pipeline_spec: { pipeline_id: THEIRS } }, 403],
    [`POST ${V1}/jobs`, reference("PIPELINE_VERSION", MINE), 200],
    [`POST ${V1}/jobs`, reference("PIPELINE_VERSION", THEIRS), 403],
    [`POST ${V1}/jobs`, reference(4, THEIRS), 400],
    [`POST ${V2}/runs`, "{} {}", 400],
    [`POST ${V2}/pipelines/${MINE}/versions`, SOURCE, 200],
    [`POST ${V2}/pipelines/${MINE}/versions`, from("https://git.example.com@example.org/a"), 403],
    [
      `POST ${V2}/pipelines/create`,
      { pipeline: { namespace: "mine" }, pipelineVersion: from("http://example.org/") },
      403,
    ],
    [`POST ${V1}/pipelines`, { url: { pipeline_url: "http://example.org/" }, ...reference("NAMESPACE", "mine") }, 403],
    [`POST ${V2}/pipelines/upload_version?pipelineid=${MINE}`, "file", 200],
    [`POST ${V2}/pipelines/upload_version?pipelineid=${UNKNOWN}`, "file", 404],
  ])("answers %s %j with %i", async (route, body, status) => expect((await send(route, body)).status).toBe(status));

  test.each<any>([
    [`POST ${V1}/pipelines/upload`, "file"],
    [`POST ${V2}/pipelines/upload?namespace=-`, "file"],
    [`POST ${V1}/pipelines/upload_version?pipelineid=${SHARED}`, "file"],
    [`POST ${V2}/pipelines/upload_version?pipelineid=${SHARED}`, "file"],
    [`POST ${V1}/pipelines`, { url: SOURCE.package_url }],
    [`POST ${V2}/pipelines`, { name: "a" }],
    [`POST ${V2}/pipelines/create`, { pipeline: {}, pipeline_version: SOURCE }],
    [`POST ${V1}/pipeline_versions`, { ...SOURCE, ...reference("PIPELINE", SHARED) }],
    [`POST ${V2}/pipelines/${SHARED}/versions`, SOURCE],
    [`DELETE ${V1}/pipelines/${SHARED}`],
    [`DELETE ${V2}/pipelines/${SHARED}`],
    [`DELETE ${V1}/pipeline_versions/${SHARED}`],
    [`DELETE ${V2}/pipelines/${MINE}/versions/${SHARED}`],
  ])("keeps %s for those who may share", async (route, body = undefined) => {
    expect(await send(route, body)).toMatchObject({ status: 403, message: expect.stringContaining("shared pipeline") });
    expect((await send(route, body, PUBLISHER)).status).toBe(200);
  });

  test("keeps the harmless fields that a later server adds to a page token, and no others", async () => {
    const added = { SortBySQLColumn: "Name", Version: 2 };
    const { url } = await send(paged({ ...added, sortbysqlcolumn: "1)", modelname: "a", filter: 1, Other: { a: 1 } }));
    const passed = JSON.parse(atob(new URL(url, "http://any").searchParams.get("page_token")!));
    expect(passed).toEqual(JSON.parse(atob(token(added))));
  });

  test("hands on the body of an update, and no parameter beside it", async () => {
    const path = `${V2}/pipelines/${MINE}`;
    expect(await send(`PATCH ${path}?pipeline.pipeline_id=a`, { tags: {} })).toMatchObject({
      url: `${path}?`,
      body: '{"tags":{}}',
    });
  });

  test("hands on only what it has checked", async () => {
    const { url } = await send(paged({ sortbyfieldname: "1)" }));
    expect(atob(new URL(url, "http://any").searchParams.get("page_token")!)).not.toContain("1)");
    const form = { ...USER, "content-type": "application/x-www-form-urlencoded" };
    expect(await send(`POST ${V2}/runs?run.run_id=a`, "{}", form)).toMatchObject({
      url: `${V2}/runs?`,
      type: "application/json",
    });
  });

  test.each([
    [V1, "op", "resource_reference_key.type=NAMESPACE&resource_reference_key.id"],
    [V2, "operation", "namespace"],
  ])(
    "%s puts a pod's upload into its profile, and lists its pipelines before the shared ones",
    async (api, op, naming) => {
      expect(await send(`POST ${api}/pipelines/upload`, "file", POD)).toMatchObject({
        url: `${api}/pipelines/upload?namespace=mine`,
        body: "file",
      });
      expect((await send(`POST ${api}/pipelines/upload`, "file", { authorization: "Bearer bad" })).status).toBe(403);
      for (const size of [1, 2, 3, 4, 10]) {
        const names: string[] = [];
        for (let next = ""; next !== undefined;) {
          const page = await send(
            `GET ${api}/pipelines?page_size=${size}&page_token=${encodeURIComponent(next)}`,
            undefined,
            POD,
          );
          expect(page.pipelines.length).toBeLessThanOrEqual(size);
          names.push(...page.pipelines.map(({ name }) => name));
          next = page.next_page_token;
        }
        expect(names.join(" ")).toBe("mine0 mine1 mine2 shared0 shared1 shared2");
      }
      const filter = encodeURIComponent(`{"predicates":[{"${op}": 1, "key": "name", "stringValue": "a"}]}`);
      expect((await send(`GET ${api}/pipelines?filter=${filter}`, undefined, POD)).total_size).toBe(3);
      const byTag = filter.replace("name", "tags.name");
      expect((await send(`GET ${api}/pipelines?filter=${byTag}`, undefined, POD)).total_size).toBe(6);
      expect((await send(`GET ${api}/pipelines?${naming}=other`, undefined, POD)).pipelines[0].name).toBe("other0");
      const forged = encodeURIComponent(`own.${token({ ModelName: "1)" })}`);
      expect((await send(`GET ${api}/pipelines?page_token=${forged}`, undefined, POD)).status).toBe(400);
    },
  );

  const varint = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...varint(value >> 7)]);
  function field(number, ...values) {
    const value = Buffer.concat(values.map((each) => Buffer.from(each)));
    return Buffer.concat([Buffer.from([...varint(number * 8 + 2), ...varint(value.length)]), value]);
  }
  const [LIST, CREATE] = ["ListTasksV1", "CreateTaskV1"].map((method) => `/api.TaskService/${method}`);
  const filter = (stringValue, op = "EQUALS") =>
    field(5, JSON.stringify({ predicates: [{ op, key: "namespace", stringValue }] }));
  const workflow = (run, uid?) => {
    const ownerReferences = uid && [{ kind: "ScheduledWorkflow", uid }];
    return field(
      1,
      JSON.stringify({ metadata: { namespace: "mine", labels: { "pipeline/runid": run }, ownerReferences } }),
    );
  };
  const scheduled = (experiment, pipeline, version = "") =>
    field(2, field(1, experiment), field(16, MINE), field(18, field(1, pipeline), field(2, version)));

  test.concurrent.each<any>([
    ["a look into its own cache", LIST, filter("mine"), 0],
    ["a look into another's", LIST, filter("theirs"), 3],
    ["a look into all others'", LIST, filter("mine", "NOT_EQUALS"), 3],
    ["a look with a page token", LIST, Buffer.concat([field(1, token()), filter("mine")]), 3],
    ["a look while Kubernetes is down", LIST, filter("down"), 14],
    ["a task of its own", CREATE, field(1, field(2, "mine")), 0],
    ["a task of another's", CREATE, field(1, field(2, "theirs")), 3],
    ["a task with no namespace", CREATE, field(1, field(4, THEIRS)), 3],
    ["a task with two", CREATE, field(1, field(2, "mine"), field(2, "theirs")), 3],
    ["the report of a run", REPORT, workflow(MINE), 0],
    ["the report of a schedule's new run", REPORT, workflow(UNKNOWN, MINE), 0],
    ["the report of a run whose experiment has gone", REPORT, workflow(MY_ORPHAN), 0],
    ["a report under such a run of another's", REPORT, workflow(THEIR_ORPHAN), 3],
    ["a report under another's run", REPORT, workflow(THEIRS), 3],
    ["a report under another's schedule", REPORT, workflow(UNKNOWN, THEIRS), 3],
    ["a scheduled run", SCHEDULED, scheduled(MINE, MINE), 0],
    ["one in another's experiment", SCHEDULED, scheduled(THEIRS, MINE), 3],
    ["one of another's pipeline", SCHEDULED, scheduled(MINE, THEIRS), 3],
    ["one of another's version", SCHEDULED, scheduled(MINE, MINE, THEIRS), 3],
  ])("answers %s", async (_, path, message, code) => {
    const frame = Buffer.concat([Buffer.from([0, 0, 0, message.length >> 8, message.length & 255]), message]);
    const call = session.request({ ":method": "POST", ":path": path, "x-caller-address": "10.0.0.1" }).end(frame);
    const [[trailers], reply] = await Promise.all([once(call, "trailers"), buffer(call)]);
    expect([Number(trailers["grpc-status"]), reply.equals(frame)]).toEqual([code, code === 0]);
  });
});
