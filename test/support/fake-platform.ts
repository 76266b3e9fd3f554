import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { COMMAND } from "../../stacks/local/mirror";
import { emptyListAt } from "./fake-cluster";
import { fileOf, run } from "./run";
import { RELEASE } from "./upstream";

export async function serve(answer) {
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url!, "http://any");
    const [status, body, headers] = answer({
      ...request,
      headers: request.headers,
      pathname,
      searchParams,
      body: await text(request),
    });
    const isText = typeof body === "string";
    response.writeHead(status, { "content-type": isText ? "text/html" : "application/json", ...headers });
    response.end(isText ? body : JSON.stringify(body));
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as any).port}`;
}

export const TOKEN = `eyJhbGciOiJub25lIn0.${Buffer.from('{"email":"ada@example.com"}').toString("base64url")}.c2lnbmF0dXJl`;

const THERE = {
  "/apis/kubeflow.org/v1beta1/profiles/kubeflow-user-example-com": { kind: "Profile", metadata: {} },
  "/apis/trainer.kubeflow.org/v1alpha1/clustertrainingruntimes/torch-distributed": {
    kind: "ClusterTrainingRuntime",
    metadata: { name: "torch-distributed" },
  },
};
/** Stands for both the Workflow of a run and the pod of its second task. */
const TASK = {
  metadata: {
    name: "task",
    namespace: "a",
    creationTimestamp: "2026-01-02T03:04:05Z",
    annotations: { "workflows.argoproj.io/node-name": "run.root.read.executor" },
  },
};

/**
 * Runs `verify` with a token, against an API server that stores what it is sent, and a gateway that answers as `gateway`
 * says. It proves how `verify` reads answers and cleans up, and nothing about a platform.
 */
export async function verifyFake(
  args,
  {
    gateway = () => [200, ""],
    statusOf = () => undefined,
    config = {},
    env = {},
    deletes = 200,
    dryRun = () => [201, {}],
  }: any = {},
) {
  const stored = new Map<string, any>(Object.entries(THERE));
  const [created, requests]: any[][] = [[], []];
  const makers = new Map();
  const server = await serve(({ method, pathname, searchParams, headers, body }) => {
    if (searchParams.has("dryRun")) return dryRun();
    if (method === "POST") {
      const object = JSON.parse(body);
      created.push(object);
      makers.set(object, headers["impersonate-user"]);
      stored.set(`${pathname}/${object.metadata.name}`, object);
      return [201, object];
    }
    if (method === "DELETE") return [deletes, { message: "not now", done: deletes === 200 && stored.delete(pathname) }];
    const isOfRun = searchParams.get("labelSelector")?.startsWith("pipeline/runid=");
    if (isOfRun) return [200, { items: [TASK] }];
    if (emptyListAt(pathname) || pathname.endsWith("/workloads")) return [200, { items: [] }];
    if (/^\/version|\/(serviceaccounts|rolebindings|secrets|configmaps)\/(?!verify-)/.test(pathname))
      return [200, { metadata: {}, data: { key: "dmFsdWU=" } }];
    const object = stored.get(pathname);
    return object ? [200, { ...object, status: statusOf(object) }] : [404, {}];
  });
  const url = await serve((request) => (requests.push(request), gateway(request)));
  const kubeconfig = fileOf({
    "current-context": "c",
    clusters: [{ name: "c", cluster: { server } }],
    contexts: [{ name: "c", context: { cluster: "c" } }],
  });
  const flags = [
    "--config",
    fileOf({ ...RELEASE, ...config }),
    "--kubeconfig",
    kubeconfig,
    "--url",
    url,
    "--timeout",
    "1",
  ];
  const running = run([process.execPath, COMMAND, "verify", ...flags, ...args], {
    env: { KUBEFLOW_TOKEN: TOKEN, KUBEFLOW_PASSWORD: "", ...env },
  });
  const left = (home?) =>
    [...stored.values()]
      .filter(({ metadata }) => metadata.namespace === home && metadata.labels)
      .map(({ kind }) => kind);
  return { running, created, makers, requests, left };
}

/** Pipelines, with one run that ends in this state. `serves` are the pages of its web app that work, in the order of use. */
export function pipelinesApi(state, serves = ["log", "artifact", "archived log"]) {
  let [text, logs] = ["", 0];
  return ({ pathname, body }) => {
    text = JSON.parse(body || "{}").pipeline_spec?.deploymentSpec.executors["exec-write"].container.args[1] ?? text;
    const page = (name, content) => (serves.includes(name) ? [200, content] : [500, `no ${name}`]);
    if (pathname === "/pipeline/artifacts/minio/bucket/note") return page("artifact", text);
    if (pathname.endsWith("/logs"))
      return page(logs++ && serves.includes("log") ? "archived log" : "log", `received minio://bucket/note ${text}`);
    return [200, { experiment_id: "e", run_id: "r", state }];
  };
}
