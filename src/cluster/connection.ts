import { type Agent, request as plainRequest } from "node:http";
import { request as secureRequest, type RequestOptions } from "node:https";
import { homedir } from "node:os";
import { text } from "node:stream/consumers";
import { KubeflowError, messageOf } from "../errors";
import type { Loose } from "../manifest/manifest";

/** The Kubernetes provider's own settings of the same names. With no `kubeconfig`, kubectl's defaults apply. */
export interface Address {
  kubeconfig?: string;
  context?: string;
  cluster?: string;
}

export interface Reply {
  status: number;
  body: Loose;
}

export interface Request {
  method?: string;
  body?: unknown;
  headers?: Record<string, string>;
}

export interface Connection {
  readonly server: string;
  /** Rejects only when there is no answer. */
  send(path: string, request?: Request): Promise<Reply>;
}

/** Longer than the 30 s that a webhook may take, so that the API server's verdict on it arrives. */
const REQUEST_TIMEOUT_MS = 40_000;

export async function connect({ kubeconfig, context, cluster }: Address): Promise<Connection> {
  // Loaded late: it takes longer than everything else that `render` does.
  const { KubeConfig } = await import("@kubernetes/client-node/dist/config.js");
  const config = new KubeConfig();
  const isContent = kubeconfig !== undefined && /^\s*\{|\n/.test(kubeconfig);
  try {
    if (isContent) config.loadFromString(kubeconfig);
    else if (kubeconfig) config.loadFromFile(kubeconfig.replace(/^~(?=\/)/, homedir()));
    else config.loadFromDefault();
  } catch (error) {
    // A parser's message quotes the text, and a kubeconfig holds credentials.
    throw unreadable(
      (error as NodeJS.ErrnoException).code === "ENOENT" ? "There is no such file." : "It is not a valid kubeconfig.",
    );
  }
  if (context) config.setCurrentContext(context);
  config.contexts = config.contexts.map((each) => ({ ...each, cluster: cluster || each.cluster }));
  const server = config.getCurrentCluster()?.server;
  // With no kubeconfig at all, the client invents this entry.
  if (!server || config.getCurrentContext() === "loaded-context")
    throw unreadable(`It names no cluster${context ? ` for the context ${context}` : ""}.`);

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
    // On every request, since a token from an exec plugin can expire during a long wait.
    await config.applyToHTTPSOptions(options);
    if (pooled?.certificate !== String(options.cert)) {
      pooled = {
        certificate: String(options.cert),
        agent: Object.assign(options.agent as Agent, { keepAlive: true, maxSockets: 16 }),
      };
    }
    return exchange(server.replace(/\/$/, "") + path, { ...options, agent: pooled.agent }, body);
  };
  return { server, send };
}

function unreadable(cause: string): KubeflowError {
  return new KubeflowError(
    `The cluster's kubeconfig cannot be read, so nothing can be proved about the cluster. ${cause}`,
    "Pass a readable one as `kubeconfig` or to the provider, or set `gates: false` to install without proofs.",
  );
}

function exchange(url: string, options: RequestOptions, body: unknown): Promise<Reply> {
  return new Promise((resolve, reject) => {
    const request = (url.startsWith("https:") ? secureRequest : plainRequest)(
      url,
      { ...options, timeout: REQUEST_TIMEOUT_MS },
      (response) => {
        const isJson = response.headers["content-type"]?.includes("json");
        text(response)
          .then((content) => resolve({ status: response.statusCode!, body: isJson ? JSON.parse(content) : content }))
          .catch(reject);
      },
    );
    request.on("timeout", () => request.destroy(new Error("the request timed out")));
    request.on("error", (error: NodeJS.ErrnoException) => {
      // The server may close an idle connection just as it is used again.
      if (request.reusedSocket && error.code === "ECONNRESET") resolve(exchange(url, options, body));
      else reject(new Error(messageOf(error) || error.code));
    });
    request.end(body === undefined ? undefined : JSON.stringify(body));
  });
}
