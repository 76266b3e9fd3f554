// The API's gRPC side. The mesh has already kept each method to its callers.
"use strict";
const http2 = require("node:http2");
const { setTimeout: sleep } = require("node:timers/promises");
const { askKubernetes, bodyOf, checkedId, NAMESPACE, read, SERVER, SETTINGS, UNANSWERED } = require("./api-asking.cjs");
const { Refusal } = require("./guard.cjs");

/** The persistence agent gives up a report only on the first of these. */
const [INVALID_ARGUMENT, UNAVAILABLE] = [3, 14];
const FRAME_HEADER = 5;
/** A pod can call before the kubelet has reported its address. */
const PAUSES_MS = [0, 250, 500, 1000, 2000, 4000];
const MOST_REMEMBERED = 10_000;

/**
 * One field of a protobuf message, which is empty if it is left out. One that comes twice is refused, since the server
 * would merge the two.
 * @type {(message: Buffer, ...path: number[]) => Buffer}
 */
function fieldOf(message, wanted, ...inner) {
  let at = 0;
  const varint = () => {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = message.readUInt8(at++);
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  };
  /** @type {Buffer | undefined} */
  let found;
  while (at < message.length) {
    const tag = varint();
    const [number, type] = [Math.floor(tag / 8), tag % 8];
    if ((type !== 0 && type !== 2) || (number === wanted && (found || type !== 2)))
      throw new Refusal("This is not a message that Pipelines' programs send.");
    const value = varint();
    if (type === 0) continue;
    if (number === wanted) found = message.subarray(at, at + value);
    at += value;
  }
  found ??= Buffer.alloc(0);
  return inner.length > 0 ? fieldOf(found, ...inner) : found;
}

/** @type {(message: Buffer, ...path: number[]) => string} */
const textOf = (message, ...path) => fieldOf(message, ...path).toString();

/** @type {(namespace: unknown, address: string) => Promise<void>} */
async function checkCaller(namespace, address) {
  if (typeof namespace !== "string" || !NAMESPACE.test(namespace) || !/^[\da-f.:]+$/.test(address))
    throw new Refusal("A call to the cache must name its namespace.");
  const fieldSelector = `status.podIP=${address},status.phase!=Succeeded,status.phase!=Failed`;
  for (const pause of PAUSES_MS) {
    await sleep(pause);
    /** @type {{ items: any[] }} */
    const { items } = await askKubernetes(
      `/api/v1/namespaces/${namespace}/pods?${new URLSearchParams({ fieldSelector })}`,
    );
    if (items.some(({ spec }) => !spec.hostNetwork)) return;
  }
  throw new Refusal(`Only the pods of ${namespace} may use its cache, and none of them has the address ${address}.`);
}

/**
 * The server decodes a filter once more, and puts "and" between its predicates.
 * @type {(message: Buffer, address: string) => Promise<void>}
 */
async function checkLookUp(message, address) {
  const filter = textOf(message, 5);
  if (textOf(message, 1) || filter.includes("%")) throw new Refusal("The cache takes only a plain filter.");
  /** @type {any[]} */
  const predicates = JSON.parse(filter || "{}").predicates ?? [];
  const own = predicates.find(({ key, op }) => key === "namespace" && op === "EQUALS");
  await checkCaller(own?.stringValue ?? own?.string_value, address);
}

/**
 * Gives undefined for what the server does not have. After any other failure the report is sent again.
 * @type {(path: string) => Promise<any>}
 */
const find = (path) =>
  read(path).catch((error) => {
    if (error.status !== 404) throw new Refusal(error.message, 503);
  });

/**
 * A run outlives its experiment, and only the first API then gives its namespace.
 * @type {(id: unknown, experimentId: string) => Promise<string>}
 */
async function namespaceOfRun(id, experimentId) {
  const experiment = await find(`/apis/v2beta1/experiments/${experimentId}`);
  if (experiment) return experiment.namespace;
  /** @type {any[]} */
  const references = (await find(`/apis/v1beta1/runs/${checkedId(id)}`))?.run.resource_references ?? [];
  const namespace = references.find(({ key }) => key.type === "NAMESPACE")?.key.id;
  if (!namespace) throw new Refusal("This Workflow names a run that is in no profile.");
  return namespace;
}

/** @type {Map<string, string>} */
const namespaces = new Map();

/**
 * The namespace of a run or a recurring run, if the server has it. A run is reported at each of its steps.
 * @type {(collection: string, id: unknown) => Promise<string | undefined>}
 */
async function namespaceOf(collection, id) {
  const path = `/apis/v2beta1/${collection}/${checkedId(id)}`;
  if (namespaces.has(path)) return namespaces.get(path);
  const found = await find(path);
  if (!found) return undefined;
  const namespace = found.namespace || (await namespaceOfRun(id, found.experiment_id));
  if (namespaces.size >= MOST_REMEMBERED) namespaces.clear();
  namespaces.set(path, namespace);
  return namespace;
}

/**
 * A team writes its own Workflows, and the server files one under whichever run its label or its owner names.
 * @type {(message: Buffer) => Promise<void>}
 */
async function checkReport(message) {
  /** @type {{ namespace: string, labels?: Record<string, string>, ownerReferences?: any[] }} */
  const { namespace, labels = {}, ownerReferences = [] } = JSON.parse(textOf(message, 1)).metadata;
  const schedules = ownerReferences.filter(({ kind }) => kind === "ScheduledWorkflow");
  const homes = await Promise.all([
    labels["pipeline/runid"] === undefined ? undefined : namespaceOf("runs", labels["pipeline/runid"]),
    ...schedules.map(({ uid }) => namespaceOf("recurringruns", uid)),
  ]);
  if (homes.some((home) => home && home !== namespace)) throw new Refusal("This Workflow names another profile's run.");
}

/**
 * A team can edit its ScheduledWorkflow, whose controller may start a run in any profile.
 * @type {(message: Buffer) => Promise<void>}
 */
async function checkScheduled(message) {
  const run = fieldOf(message, 2);
  const stored = await read(`/apis/v2beta1/recurringruns/${checkedId(textOf(run, 16))}`);
  const { pipeline_id = "", pipeline_version_id = "" } = stored.pipeline_version_reference ?? {};
  const isAsStored =
    textOf(run, 1) === stored.experiment_id &&
    textOf(run, 18, 1) === pipeline_id &&
    ["", pipeline_version_id].includes(textOf(run, 18, 2));
  if (!isAsStored)
    throw new Refusal("This ScheduledWorkflow names another experiment or pipeline than its recurring run.");
}

/** @type {Record<string, ((message: Buffer, address: string) => Promise<void>) | undefined>} */
const CHECKS = {
  "/api.TaskService/ListTasksV1": checkLookUp,
  // The server then checks that the task's run is in that namespace.
  "/api.TaskService/CreateTaskV1": (message, address) => checkCaller(textOf(message, 1, 2), address),
  "/api.ReportService/ReportWorkflowV1": checkReport,
  "/kubeflow.pipelines.backend.api.v2beta1.RunService/CreateRun": checkScheduled,
};

/** @type {http2.ClientHttp2Session | undefined} */
let session;

/** @type {(headers: http2.OutgoingHttpHeaders, body: Buffer) => Promise<{ status: object, reply: Buffer }>} */
async function callServer(headers, body) {
  if (!session || session.closed || session.destroyed) {
    session = http2.connect(`http://${SERVER.host}:${SETTINGS.ports.grpc.server}`, { maxSessionMemory: 1000 });
    // Each open call gets the error too.
    session.on("error", () => {});
  }
  const call = session.request(headers);
  /** @type {http2.IncomingHttpHeaders} */
  const said = {};
  for (const event of ["response", "trailers"]) call.on(event, (more) => Object.assign(said, more));
  const reply = await bodyOf(call.end(body)).catch(() => undefined);
  if (!reply || said["grpc-status"] === undefined) throw new Refusal(UNANSWERED, 503);
  return { reply, status: Object.fromEntries(Object.entries(said).filter(([name]) => name.startsWith("grpc-"))) };
}

/** @type {(stream: http2.ServerHttp2Stream, headers: http2.IncomingHttpHeaders) => Promise<void>} */
async function serveGrpc(stream, headers) {
  // A caller that has gone needs no answer.
  stream.on("error", () => {});
  const { ":path": path = "", authorization, [SETTINGS.addressHeader]: address = "" } = headers;
  const type = { "content-type": "application/grpc" };
  const judged = async () => {
    const body = await bodyOf(stream.iterator({ destroyOnReturn: false }));
    if (body[0] !== 0 || body.readUInt32BE(1) !== body.length - FRAME_HEADER)
      throw new Refusal("Send one message, uncompressed.");
    // The mesh has matched the path without its query.
    if (!/^\/[\w.]+\/\w+$/.test(path)) throw new Refusal("This is not a method.");
    await CHECKS[path]?.(body.subarray(FRAME_HEADER), String(address));
    const onward = { ":method": "POST", ":path": path, te: "trailers", ...type };
    return callServer({ ...onward, ...(authorization && { authorization }) }, body);
  };
  const { status, reply } = await judged().catch(({ status = 400, message }) => {
    console.log(`Refused ${path} from ${String(address)}: ${message}`);
    const code = status >= 500 ? UNAVAILABLE : INVALID_ARGUMENT;
    return { status: { "grpc-status": code, "grpc-message": encodeURIComponent(message) }, reply: Buffer.alloc(0) };
  });
  if (stream.destroyed || stream.closed) return;
  stream.respond({ ":status": 200, ...type }, { waitForTrailers: true });
  stream.on("wantTrailers", () => stream.sendTrailers({ ...status })).end(reply);
}

module.exports = { serveGrpc };
