import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { Cluster, core } from "../../src/cluster/cluster";
import { connect } from "../../src/cluster/connection";
import { namespace } from "../support/objects";

async function connectionTo(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  const kubeconfig = JSON.stringify({
    "current-context": "c",
    clusters: [{ name: "c", cluster: { server: `http://127.0.0.1:${(server.address() as any).port}` } }],
    contexts: [{ name: "c", context: { cluster: "c" } }],
  });
  return connect({ kubeconfig });
}

/** A cluster that gives these replies in turn. */
async function answering(...replies) {
  const connection = await connectionTo((_, response) => {
    const [status, body] = replies.shift();
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  return new Cluster(connection);
}

test.each(["DELETE", "PATCH", "POST"])("the body of a %s reaches the server", async (method) => {
  const connection = await connectionTo(async (request, response) => response.end(await text(request)));
  const body = { preconditions: { uid: "é" } };
  expect((await connection.send("/", { method, body })).body).toBe(JSON.stringify(body));
});

test("a request is sent again while the server is busy, and not after a denial", async () => {
  const [busy, denied] = [429, 403].map((status) => [status, { message: `it is ${status}` }]);
  const items = [{ metadata: { name: "a" } }];
  expect(await (await answering(busy, busy, [200, { items }])).list(core("Pod"))).toMatchObject(items);
  expect((await (await answering(busy, [201, {}])).dryRun(namespace("a"))).status).toBe(201);
  await expect((await answering(busy, denied, [200, { items }])).list(core("Pod"))).rejects.toThrow("it is 403");
});

test("a server that is no API server is not taken for an empty cluster", async () => {
  const other = "not that of a Kubernetes API server";
  await expect((await answering([200, {}])).get(namespace("a"))).rejects.toThrow(other);
  await expect((await answering([200, {}])).list(core("Pod"))).rejects.toThrow(other);
  await expect((await answering([404, {}])).list(core("Pod"))).rejects.toThrow(other);
  expect(await (await answering([200, { items: null }])).list(core("Pod"))).toEqual([]);
});
