// Runs a rendered Node program on loopback, beside an API server that answers as a test says.
import { once } from "node:events";
import { createServer } from "node:https";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { privateCa } from "./certificates";
import { eventually } from "../rig/lab";
import { folderOf, run } from "./run";

/** `answer` gives a body, which may have a `code`, or a status, or undefined for 404. Returns what a program needs to find the server and to serve TLS. */
export async function fakeApi(answer) {
  const { pem, secret } = privateCa("a/b", "localhost");
  const { "tls.crt": cert, "tls.key": key } = (secret as any).stringData;
  const server = createServer({ cert, key }, async (request, response) => {
    const { pathname: path, searchParams: query } = new URL(request.url!, "http://any");
    const body = JSON.parse((await text(request)) || "null");
    const isKnown = request.headers.authorization === "Bearer token";
    const reply = isKnown ? ((await answer({ method: request.method, path, query, body })) ?? 404) : 401;
    response.writeHead(typeof reply === "number" ? reply : (reply.code ?? 200)).end(JSON.stringify(reply));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const folder = folderOf({ token: "token", "ca.crt": pem, "tls.crt": cert, "tls.key": key });
  const env = {
    KUBERNETES_SERVICE_HOST: "localhost",
    KUBERNETES_SERVICE_PORT: String((server.address() as any).port),
    ACCOUNT_FOLDER: folder,
    TLS_FOLDER: folder,
    POD_IP: "127.0.0.1",
  };
  return { env, ca: pem, close: () => void server.close() };
}

/** Starts Node in a folder with a ConfigMap's files, and waits until it listens on `port`. */
export async function startNode(files, args, env, port) {
  const { child } = run([process.execPath, ...args], { cwd: folderOf(files), env });
  await eventually("the program to listen", async () => {
    const socket = connect(port, "127.0.0.1");
    return once(socket, "connect").then(
      () => socket.destroy(),
      () => undefined,
    );
  });
  return child;
}
