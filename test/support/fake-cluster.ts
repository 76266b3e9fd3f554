import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";
import { Cluster } from "../../src/cluster/cluster";
import { namespace } from "./objects";

const paths = new Cluster(undefined as never);

/** Every cluster can list the core kinds. */
export const emptyListAt = (path) =>
  /^\/api\/v1(\/namespaces\/[^/]+)?\/[a-z]+(\?|$)/.test(path) ? { items: [] } : undefined;

/**
 * An API server that serves what a test puts into it, admits every dry run and allows everything. It shows how the engine
 * acts on what it reads, and nothing about Kubernetes. A pod's log is its field `log`.
 */
export async function fakeCluster(...objects) {
  const stored = new Map<string, any>();
  const forbidden: RegExp[] = [];
  const requests: string[] = [];
  const discovery = { isBehind: false };
  const put = (object) => void stored.set(paths.pathOf(object), object);
  const answer = (method, path): [number, unknown] => {
    if (method !== "GET") return [201, { metadata: {}, status: { allowed: true } }];
    if (path === "/version") return [200, { gitVersion: "v1.34.0" }];
    if (path.endsWith("/log")) return [200, stored.get(path.slice(0, -4))?.log];
    if (forbidden.some((pattern) => pattern.test(path))) return [403, { message: "it is forbidden" }];
    if (stored.has(path)) return [200, stored.get(path)];
    const isServed = ({ spec }) =>
      spec?.names && spec.versions.some(({ name }) => path === `/apis/${spec.group}/${name}`);
    const resources = [...stored.values()].filter(isServed).map(({ spec: { names, scope } }) => ({
      name: names.plural,
      kind: names.kind,
      namespaced: scope === "Namespaced",
    }));
    if (resources.length > 0 && !discovery.isBehind) return [200, { resources }];
    const isList = /^\/(api|apis\/[^/]+)\/[^/]+(\/namespaces\/[^/]+)?\/[^/]+$/.test(path);
    const isIn = (object) =>
      [undefined, object.metadata.namespace].some((home) => paths.collectionPath(object, home) === path);
    return isList ? [200, { items: [...stored.values()].filter(isIn) }] : [404, {}];
  };
  const server = createServer((request, response) => {
    requests.push(request.url!);
    const [status, body] = answer(request.method, request.url!.split("?")[0]);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  }).listen(0, "127.0.0.1");
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  await once(server, "listening");
  const kubeconfig = JSON.stringify({
    "current-context": "c",
    clusters: [{ name: "c", cluster: { server: `http://127.0.0.1:${(server.address() as any).port}` } }],
    contexts: [{ name: "c", context: { cluster: "c" } }],
  });
  [namespace("default"), ...objects].forEach(put);
  return { kubeconfig, put, stop, forbidden, requests, discovery, get: (object) => stored.get(paths.pathOf(object)) };
}
