import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { Cluster, core } from "../../src/cluster/cluster";
import { connect } from "../../src/cluster/connection";

test.each(["DELETE", "PATCH", "POST"])("the body of a %s reaches the server", async (method) => {
  const server = createServer(async (request, response) => response.end(await text(request))).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  const kubeconfig = JSON.stringify({
    "current-context": "c",
    clusters: [{ name: "c", cluster: { server: `http://127.0.0.1:${(server.address() as any).port}` } }],
    contexts: [{ name: "c", context: { cluster: "c" } }],
  });
  const body = { preconditions: { uid: "é" } };
  const reply = await (await connect({ kubeconfig })).send("/", { method, body });
  expect(reply.body).toBe(JSON.stringify(body));
});

test("a read is sent again while the server is busy, and not after a denial", async () => {
  const busy = { status: 429, body: { message: "storage is (re)initializing" } };
  const listed = { status: 200, body: { items: [{ metadata: { name: "a" } }] } };
  const listAfter = (...replies) => new Cluster({ send: async () => replies.shift() } as any).list(core("Pod"));
  expect(await listAfter(busy, busy, listed)).toMatchObject(listed.body.items);
  await expect(listAfter(busy, { status: 403, body: { message: "forbidden" } }, listed)).rejects.toThrow("forbidden");
});
