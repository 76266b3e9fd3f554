import { once } from "node:events";
import { connect, createServer } from "node:http2";
import { createConnection } from "node:net";
import { buffer } from "node:stream/consumers";
import { Agent, request } from "undici";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { fakeApi, startNode } from "../support/node-program";
import { platform } from "../support/platform";
import { freePort } from "../support/run";
import { HAS_UPSTREAM, only, releaseAt } from "../support/upstream";

const components = only({ certManager: true, istio: true, gateway: true, katib: true });
const pod = (namespace, serviceAccountName = "default", phase = "Running", hostNetwork = false) => ({
  metadata: { namespace },
  spec: { serviceAccountName, hostNetwork },
  status: { phase },
});
const PODS = {
  "127.0.0.2": [pod("a"), pod("b", "default", "Succeeded")],
  "127.0.0.3": [pod("b", "katib-controller")],
  "127.0.0.4": [pod("kubeflow", "katib-controller")],
  "127.0.0.5": [pod("kubeflow", "model-registry-ui")],
  "127.0.0.6": [pod("a", "default", "Running", true)],
};
const CALLERS = { a: 2, b: 3, controller: 4, "another server": 5, "a node": 6, "an outage": 7 };
const TRIALS = { "of-a": ["a"], "of-b": ["b"], twins: ["a", "b"] };
const template = (namespace) => ({ metadata: { namespace, name: "t" }, data: { "x.yaml": namespace } });

describe.skipIf(!HAS_UPSTREAM)("Katib's programs", () => {
  let api, manager, children, ports;
  const deleted: string[] = [];
  beforeAll(async () => {
    api = await fakeApi(({ method, path, query, body }) => {
      const wanted = query.get("fieldSelector")?.split("=")[1];
      if (path.endsWith("/pods")) return PODS[wanted] ? { items: PODS[wanted] } : 500;
      if (path.endsWith("/trials"))
        return { items: (TRIALS[wanted] ?? []).map((namespace) => ({ metadata: { namespace } })) };
      if (path.endsWith("/configmaps")) return { items: ["a", "b", "kubeflow"].map(template) };
      if (method === "DELETE") return { done: deleted.push(path) };
      return { status: { allowed: body.spec.user === `owner-of-${body.spec.resourceAttributes.namespace}` } };
    });
    manager = createServer().listen(0, "127.0.0.1");
    manager.on("stream", (stream) => {
      stream.respond({ ":status": 200 }, { waitForTrailers: true });
      stream.pipe(stream).on("wantTrailers", () => stream.sendTrailers({ "grpc-status": 0 }));
    });
    await once(manager, "listening");
    ports = { grpc: await freePort(), webhook: await freePort(), pages: await freePort() };
    const { get, pod: podOf } = platform({ components });
    const start = (map, deployment, script, settings, port) => {
      const given = podOf(`kubeflow/${deployment}`).containers[1].env.find(({ name }) => name === "SETTINGS");
      const SETTINGS = JSON.stringify({ ...JSON.parse(given.value), ...settings });
      return startNode(
        get(`ConfigMap/kubeflow/${map}`).data,
        [script],
        { ...api.env, SETTINGS, PORT: ports.webhook },
        port,
      );
    };
    const behind = { port: ports.grpc, manager: `http://127.0.0.1:${manager.address().port}` };
    children = await Promise.all([
      start("katib-metrics-guard", "katib-db-manager", "metrics.cjs", behind, ports.webhook),
      start("katib-ui-pages", "katib-ui", "pages.cjs", { port: ports.pages }, ports.pages),
    ]);
  });
  afterAll(() => void (children?.forEach((child) => child.kill("SIGKILL")), api?.close(), manager?.close()));

  const field = (number, value) => [number * 8 + 2, value.length, ...Buffer.from(value)];
  const framed = (bytes, flag = 0) => Buffer.from([flag, 0, 0, 0, bytes.length, ...bytes]);
  async function call(caller, method, body) {
    const address = { host: "127.0.0.1", port: ports.grpc, localAddress: `127.0.0.${CALLERS[caller]}` };
    const session = connect("http://katib", { createConnection: () => createConnection(address) });
    const path = method.startsWith("/") ? method : `/api.v1.beta1.DBManager/${method}ObservationLog`;
    const stream = session.request({ ":method": "POST", ":path": path }).end(body);
    let status;
    for (const event of ["response", "trailers"]) stream.on(event, (headers) => (status = headers["grpc-status"]));
    const answer = await buffer(stream);
    session.destroy();
    expect(answer).toEqual(status === "0" ? body : Buffer.alloc(0));
    return { 0: "served", 7: "refused", 14: "unavailable" }[status];
  }

  test.each([
    ["a", "Report", "of-a", "served"],
    ["a", "Get", "of-a", "served"],
    ["a", "Delete", "of-a", "refused"],
    ["a", "Report", "of-b", "refused"],
    ["a", "Get", "of-b", "refused"],
    ["a", "Get", "of-nobody", "refused"],
    ["a", "Get", "twins", "refused"],
    ["a", "Get", "OF-A", "refused"],
    ["a", "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo", "of-a", "refused"],
    ["b", "Get", "of-a", "refused"],
    ["controller", "Delete", "of-a", "served"],
    ["another server", "Get", "of-a", "refused"],
    ["a node", "Get", "of-a", "refused"],
    ["an outage", "Get", "of-a", "unavailable"],
    ["an outage", "/grpc.health.v1.Health/Check", "", "served"],
  ])("from %s, %s of %s is %s", async (caller, method, trial, outcome) =>
    expect(await call(caller, method, framed([...field(1, trial), ...field(2, "score")]))).toBe(outcome),
  );

  test.each([
    ["a second name", framed([...field(1, "of-a"), ...field(1, "of-b")])],
    ["a second name under a padded tag", framed([...field(1, "of-a"), 138, 0, 4, ...Buffer.from("of-b")])],
    ["a second message", Buffer.concat([framed(field(1, "of-a")), framed(field(1, "of-b"))])],
    ["compression", framed(field(1, "of-a"), 1)],
    ["a field that is cut short", framed([...field(1, "of-a"), 18, 9])],
    ["nothing", Buffer.alloc(0)],
  ])("a request with %s is refused", async (_, body) => expect(await call("a", "Get", body)).toBe("refused"));

  test.each([
    ["of-a", false],
    ["of-b", true],
    ["new", true],
  ])("a trial of b's called %s is admitted: %s", async (name, allowed) => {
    expect(await review({ kind: "Trial", metadata: { name } })).toMatchObject({ uid: "1", allowed });
  });

  async function review(object, operation = "CREATE") {
    const { body } = await request(`https://localhost:${ports.webhook}/`, {
      method: "POST",
      body: JSON.stringify({ request: { uid: "1", namespace: "b", operation, object } }),
      dispatcher: new Agent({ connect: { ca: api.ca } }),
    });
    return ((await body.json()) as any).response;
  }

  test.each([
    ["Experiment", "CREATE", undefined],
    ["Experiment", "UPDATE", { own: "kept" }],
    ["Trial", "CREATE", { own: "kept", "pulumi-kubeflow/namespace": "a" }],
  ])("a %s of b's is labelled as b's, on %s with the labels %j", async (kind, operation, labels) => {
    const { patch } = await review({ kind, metadata: { name: "new", labels } }, operation);
    expect(JSON.parse(atob(patch))).toEqual([
      { op: "add", path: "/metadata/labels", value: { ...labels, "pulumi-kubeflow/namespace": "b" } },
    ]);
  });

  const page = (method, path) =>
    fetch(`http://127.0.0.1:${ports.pages}/katib/${path}`, { method, headers: { "kubeflow-userid": "owner-of-a" } });

  test("a user deletes only their own experiments, and is told of no others", async () => {
    const remove = (query) => page("DELETE", `delete_experiment/?${query}`);
    expect((await remove("namespace=b&experimentName=e")).status).toBe(403);
    expect((await remove("namespace=a&experimentName=../../b/experiments/e")).status).toBe(400);
    expect(await (await remove("namespace=a&experimentName=e")).json()).toEqual([]);
    expect(deleted).toEqual(["/apis/kubeflow.org/v1beta1/namespaces/a/experiments/e"]);
  });

  test("a user gets the platform's templates and their own, whatever others have", async () =>
    expect(await (await page("GET", "fetch_trial_templates/")).json()).toEqual({
      Data: ["a", "kubeflow"].map((Yaml) => ({
        ConfigMapNamespace: Yaml,
        ConfigMaps: [{ ConfigMapName: "t", Templates: [{ Path: "x.yaml", Yaml }] }],
      })),
    }));

  test.each(["26.03", "v1.10.2"])("in %s, the manager listens only inside its pod", (release) => {
    const [server, guard] = platform({ ...releaseAt(release), components }).pod("kubeflow/katib-db-manager").containers;
    expect(server.args).toContain("--listen-address=127.0.0.1:6790");
    expect(guard.ports).toContainEqual(expect.objectContaining({ containerPort: server.livenessProbe.grpc.port }));
  });
});
