// A webhook answers whoever calls it, about any namespace. This program takes its port, and passes on the connections of
// the API server and of no profile's pod. It does not end their TLS.
"use strict";
const { randomUUID } = require("node:crypto");
const net = require("node:net");
const { pipeline } = require("node:stream");
const { kubernetes, podsAt } = require("./kubernetes.cjs");

/**
 * `proxy` is the path under which the API server relays requests to this port.
 * @type {{ port: number, behind: number, proxy: string, profileLabels: Record<string, string> }}
 */
const { port, behind, proxy, profileLabels } = JSON.parse(process.env.SETTINGS ?? "");

const SECRET = randomUUID();
/** Each relayed request goes through one of several API servers, to one of several replicas. */
const RELAYS = 32;
const [FRESH_MS, SILENT_MS] = [3_600_000, 10_000];

/**
 * When the API server was last seen to call from each address.
 * @type {Map<string, number>}
 */
const seen = new Map();
/** @type {Promise<unknown> | undefined} */
let relaying;

/**
 * No object says from which addresses the API server calls a pod. So it is asked to relay a secret here.
 * @type {(address: string) => Promise<boolean>}
 */
async function isApiServer(address) {
  const isSeen = () => Date.now() - (seen.get(address) ?? 0) < FRESH_MS;
  if (isSeen()) return true;
  const relay = () => kubernetes(`${proxy}/${SECRET}`).catch(() => undefined);
  relaying ??= relay()
    .then(() => Promise.all(Array.from({ length: isSeen() ? 0 : RELAYS }, relay)))
    .finally(() => (relaying = undefined));
  await relaying;
  return isSeen();
}

/** @type {(name: string) => Promise<boolean>} */
async function isProfile(name) {
  const namespace = await kubernetes(`/api/v1/namespaces/${name}`);
  return (
    !namespace || Object.entries(profileLabels).every(([key, value]) => namespace.metadata.labels?.[key] === value)
  );
}

/**
 * Some clouds' API servers call through a pod or a node. An address that no pod has reported may be a new pod's, for as long
 * as that pod likes, so it must be shown to be the API server's.
 * @type {(address: string) => Promise<boolean>}
 */
async function admits(address) {
  const pods = await podsAt(address);
  for (const { metadata, spec } of pods) if (!spec.hostNetwork && (await isProfile(metadata.namespace))) return false;
  return pods.length > 0 || isApiServer(address);
}

/** @type {(socket: net.Socket, first: Buffer) => Promise<unknown>} */
async function serve(socket, first) {
  const address = String(socket.remoteAddress);
  const [, path] = /^GET \/([\w-]{36}) /.exec(first.toString("latin1", 0, 64)) ?? [];
  if (path === SECRET) seen.set(address, Date.now());
  // Any other such path is another replica's secret.
  if (path) return socket.resume().end("HTTP/1.1 200 OK\r\ncontent-length: 2\r\nconnection: close\r\n\r\n{}");
  if (!(await admits(address))) throw new Error("it is neither the API server nor a pod outside profiles");
  const webhook = net.connect({ host: "127.0.0.1", port: behind, noDelay: true });
  webhook.write(first);
  return pipeline(socket.setTimeout(0), webhook, socket, () => webhook.destroy());
}

net
  .createServer({ noDelay: true, keepAlive: true }, (socket) => {
    socket.on("error", () => undefined).setTimeout(SILENT_MS, () => socket.destroy());
    // A probe sends nothing, and costs no look-up.
    socket.once("data", (first) =>
      serve(socket.pause(), first).catch(({ message }) => {
        console.error(`Refused ${socket.remoteAddress}: ${message}`);
        socket.destroy();
      }),
    );
  })
  .listen(port, process.env.POD_IP);
// The API server may still send reviews here while it learns that this pod is going.
process.on("SIGTERM", () => setTimeout(() => process.exit(), 5000));
