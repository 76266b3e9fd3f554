// Katib's database manager knows no users, and keeps metrics under the bare name of a trial. So this program stands in
// front of it and lets a pod name only the trials of its own namespace, and as a webhook it keeps trials apart.
"use strict";
const http2 = require("node:http2");
const { setTimeout: pause } = require("node:timers/promises");
const { Refusal } = require("./guard.cjs");
const { isName, kubernetes, podsAt } = require("./kubernetes.cjs");
const { patched, serveWebhook } = require("./webhook.cjs");

/**
 * `trusted` are the accounts of Katib's controller and web app, as `namespace/name`.
 * @type {{ port: number, manager: string, trusted: string[], label: string }}
 */
const { port, manager, trusted, label } = JSON.parse(process.env.SETTINGS ?? "");

const HEALTH = "/grpc.health.v1.Health/Check";
/** Collectors and the SDK report, and early stopping and the SDK read. */
const FOR_TEAMS = ["ReportObservationLog", "GetObservationLog"].map((name) => `/api.v1.beta1.DBManager/${name}`);
const FOR_KATIB = [...FOR_TEAMS, "/api.v1.beta1.DBManager/DeleteObservationLog"];
const [PERMISSION_DENIED, UNAVAILABLE] = [7, 14];
const MOST_BYTES = 2 ** 27;
/** A new pod can call before the kubelet has reported its address. */
const REPORT_MS = 5000;

/** @type {(trial: string) => Promise<string[]>} */
async function namespacesWith(trial) {
  const { items } = await kubernetes(`/apis/kubeflow.org/v1beta1/trials?fieldSelector=metadata.name%3D${trial}`);
  return items.map((/** @type {any} */ { metadata }) => metadata.namespace);
}

/**
 * A pod on the host's network shares its node's address, so of those only Katib's own count.
 * @type {(address: string) => Promise<string>}
 */
async function accountAt(address) {
  for (const deadline = Date.now() + REPORT_MS; Date.now() < deadline; await pause(250)) {
    const accounts = new Set();
    for (const { metadata, spec } of await podsAt(address)) {
      const account = `${metadata.namespace}/${spec.serviceAccountName}`;
      if (!spec.hostNetwork || trusted.includes(account)) accounts.add(account);
    }
    if (accounts.size === 1) return [...accounts][0];
  }
  throw new Refusal(`No one pod has the address ${address}.`);
}

/**
 * Reads field 1 of a call's one message. Every field of these requests has a length, and a repeated name is refused,
 * because the manager would take the last.
 * @type {(body: Buffer) => string}
 */
function trialIn(body) {
  const malformed = new Refusal("This is not one uncompressed request that names one trial.");
  if (body.length < 5 || body[0] !== 0 || body.readUInt32BE(1) !== body.length - 5) throw malformed;
  let at = 5;
  const varint = () => {
    for (let value = 0, shift = 0; shift < 28 && at < body.length; shift += 7) {
      value |= (body[at] & 127) << shift;
      if (body[at++] < 128) return value;
    }
    throw malformed;
  };
  const names = [];
  while (at < body.length) {
    const [tag, length] = [varint(), varint()];
    if (tag % 8 !== 2 || at + length > body.length) throw malformed;
    if (tag >> 3 === 1) names.push(body.toString("utf8", at, at + length));
    at += length;
  }
  if (names.length !== 1 || !isName(names[0])) throw malformed;
  return names[0];
}

/** @type {(stream: http2.ServerHttp2Stream) => Promise<Buffer>} */
async function bodyOf(stream) {
  const chunks = [];
  let size = 0;
  // The stream also carries the answer, so it must outlive this loop.
  for await (const chunk of stream.iterator({ destroyOnReturn: false })) {
    if ((size += chunk.length) > MOST_BYTES) throw new Refusal("This request is too long.");
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** @type {(stream: http2.ServerHttp2Stream, path: string) => Promise<Buffer>} */
async function admit(stream, path) {
  if (path === HEALTH) return bodyOf(stream);
  const account = await accountAt(String(stream.session?.socket.remoteAddress));
  const isKatib = trusted.includes(account);
  if (!(isKatib ? FOR_KATIB : FOR_TEAMS).includes(path)) throw new Refusal("This method is closed.");
  const body = await bodyOf(stream);
  if (isKatib) return body;
  const [[namespace], trial] = [account.split("/"), trialIn(body)];
  const holders = await namespacesWith(trial);
  if (!holders.includes(namespace)) throw new Refusal(`The namespace ${namespace} has no trial called ${trial}.`);
  if (holders.length > 1) throw new Refusal(`Another namespace also has a trial called ${trial}. Use another name.`);
  return body;
}

/** @type {(stream: http2.ServerHttp2Stream, code: number, message: string) => void} */
function fail(stream, code, message) {
  if (stream.destroyed || stream.closed) return;
  if (stream.headersSent) return stream.close(http2.constants.NGHTTP2_INTERNAL_ERROR);
  const status = { "grpc-status": code, "grpc-message": encodeURI(message) };
  stream.respond({ ":status": 200, "content-type": "application/grpc", ...status }, { endStream: true });
}

/** @type {(stream: http2.ServerHttp2Stream, path: string, body: Buffer) => void} */
function forward(stream, path, body) {
  const unavailable = () => fail(stream, UNAVAILABLE, "Katib's database manager did not answer.");
  const session = http2.connect(manager).on("error", unavailable);
  const headers = { ":method": "POST", ":path": path, "content-type": "application/grpc", te: "trailers" };
  const call = session.request(headers).on("error", unavailable);
  /** @type {http2.OutgoingHttpHeaders} */
  let trailers = {};
  call.on("trailers", (given) => (trailers = given));
  call.on("response", (given) => {
    if (stream.destroyed || stream.closed) return;
    // A failure has its status among the headers, and nothing follows them.
    if ("grpc-status" in given) return stream.respond(given, { endStream: true });
    stream.respond(given, { waitForTrailers: true });
    call.pipe(stream).on("wantTrailers", () => stream.sendTrailers(trailers));
  });
  call.on("close", () => stream.headersSent || unavailable());
  stream.on("close", () => session.destroy());
  call.end(body);
}

http2
  .createServer()
  .on("stream", (stream, { ":path": path = "" }) => {
    // A caller that goes away must not end this program.
    stream.on("error", () => undefined);
    admit(stream, path)
      .then((body) => stream.destroyed || forward(stream, path, body))
      .catch(({ status, message }) => fail(stream, status === 403 ? PERMISSION_DENIED : UNAVAILABLE, message));
  })
  .listen(port, process.env.POD_IP);

serveWebhook(async ({ namespace, operation, object }) => {
  const { name, labels } = object.metadata;
  // The controller and the web app ask for metrics by name alone, so a namesake would read and delete another team's.
  const isNewTrial = operation === "CREATE" && object.kind === "Trial" && isName(name);
  if (isNewTrial && (await namespacesWith(name)).some((each) => each !== namespace)) {
    const message = `The name ${name} is taken. Katib keeps metrics by a trial's name, so it must be unique in the cluster.`;
    return { allowed: false, status: { code: 409, message } };
  }
  // The controller gives an experiment's algorithm the trials of every namespace that have all of the experiment's labels.
  return patched([{ op: "add", path: "/metadata/labels", value: { ...labels, [label]: namespace } }]);
});
