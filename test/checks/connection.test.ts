import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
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
