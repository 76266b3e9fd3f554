import { type Agent, type IncomingMessage, request as plainRequest } from "node:http";
import { request as secureRequest, type RequestOptions } from "node:https";
import type { Duplex } from "node:stream";
import { text } from "node:stream/consumers";
import { setTimeout as pause } from "node:timers/promises";
import { codeOf, messageOf } from "../errors";
import type { Loose, Manifest } from "../manifest";
import { type Address, loadKubeconfig } from "./kubeconfig";

export interface Reply {
  status: number;
  body: Loose;
}

export interface Request {
  method?: string;
  body?: unknown;
  headers?: Record<string, string>;
}

/** A request that got no reply, for want of a network, a server or credentials. */
export class NoAnswer extends Error {}

export interface Connection {
  readonly server: string;
  /** Rejects only with `NoAnswer`. */
  send(path: string, request?: Request): Promise<Reply>;
  /** Joins a stream to a port of a pod, until either end closes. */
  relay(pod: Manifest, port: number, stream: Duplex): Promise<void>;
}

/** Longer than the 30 s that a webhook may take, so that the API server's verdict on it arrives. */
const REQUEST_TIMEOUT_MS = 40_000;
/** An API server answers 429 while it is overloaded, and to the first list of a custom kind, while it fills its cache. */
const PAUSES_WHILE_BUSY_MS = [250, 500, 1000, 2000, 4000];

export async function connect(address: Address): Promise<Connection> {
  const config = await loadKubeconfig(address);
  const server = config.getCurrentCluster()?.server ?? "";
  let pooled: { certificate: string; agent?: Agent } | undefined;
  const send = async (path: string, { method = "GET", body, headers }: Request = {}): Promise<Reply> => {
    const options: RequestOptions = {
      method,
      headers: {
        accept: "application/json",
        "content-type": "application/json",
        "user-agent": "pulumi-kubeflow",
        ...headers,
      },
    };
    // Credentials are read for every request, since a token from an exec plugin can expire during a long wait.
    await config.applyToHTTPSOptions(options);
    // The client sends a token file's last line break too, which no header may hold.
    const sent = options.headers as Record<string, string>;
    sent.Authorization &&= sent.Authorization.trim();
    // The client makes a new agent for each request. One is kept, so that its connections are used again.
    if (pooled?.certificate !== String(options.cert)) {
      pooled = {
        certificate: String(options.cert),
        agent: Object.assign(options.agent as Agent, { keepAlive: true, maxSockets: 16 }),
      };
    }
    return exchange(
      server.replace(/\/$/, "") + path,
      { ...options, agent: pooled.agent, timeout: REQUEST_TIMEOUT_MS },
      body,
    );
  };
  const relay = async ({ metadata }: Manifest, port: number, stream: Duplex): Promise<void> => {
    const { PortForward } = await import("@kubernetes/client-node/dist/portforward.js");
    const socket: Loose = await new PortForward(config).portForward(
      metadata.namespace ?? "default",
      metadata.name,
      [port],
      stream,
      null,
      stream,
    );
    socket.on("close", () => stream.end());
    if (stream.destroyed) socket.terminate();
    else stream.on("close", () => socket.terminate());
  };
  const noAnswer = (cause: unknown): never => {
    throw new NoAnswer(messageOf(cause) || codeOf(cause), { cause });
  };
  return { server, send: (path, request) => whileBusy(() => send(path, request)).catch(noAnswer), relay };
}

/** A request that got 429 was not carried out, so a write is sent again too. */
async function whileBusy(send: () => Promise<Reply>): Promise<Reply> {
  let reply = await send();
  for (const milliseconds of PAUSES_WHILE_BUSY_MS)
    if (reply.status === 429) reply = await pause(milliseconds).then(send);
  return reply;
}

async function exchange(url: string, options: RequestOptions, body: unknown): Promise<Reply> {
  const request = (url.startsWith("https:") ? secureRequest : plainRequest)(url, options);
  request.on("timeout", () => request.destroy(new Error("the request timed out")));
  const content = JSON.stringify(body);
  // Node gives a DELETE no length, and the server would then read its body as the start of the next request.
  if (content) request.setHeader("content-length", Buffer.byteLength(content));
  let response: IncomingMessage;
  try {
    response = await new Promise((resolve, reject) => request.on("response", resolve).on("error", reject).end(content));
  } catch (error) {
    // The server may close an idle connection just as it is used again.
    if (request.reusedSocket && codeOf(error) === "ECONNRESET") return exchange(url, options, body);
    throw error;
  }
  const { statusCode: status = 0, headers } = response;
  const [answer, type = ""] = [await text(response), headers["content-type"]];
  // A page with a status of 500 or more is a load balancer's own error, and says no more than that status does.
  if (headers.location || (type.includes("html") && status < 500))
    throw new Error("it answers with a web page, such as a proxy's sign-in page, and not as an API server");
  return { status, body: type.includes("json") ? JSON.parse(answer) : answer };
}
