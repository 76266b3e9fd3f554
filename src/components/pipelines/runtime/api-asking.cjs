// What the API's guard asks of the server behind it, and of Kubernetes.
"use strict";
const { readFileSync } = require("node:fs");
const https = require("node:https");
const { ask, Refusal } = require("./guard.cjs");

/**
 * @typedef {object} Settings
 * @property {Record<"rest" | "grpc", { server: number, guard: number }>} ports
 * @property {string} [listenOn]
 * @property {string} addressHeader
 * @property {string} account
 * @property {string} accountFolder
 * @property {string[]} routes
 * @property {string[]} importFrom
 */
/** @typedef {Record<string, string>} Identity The headers by which the server knows a caller. */

/** @type {Settings} */
const SETTINGS = JSON.parse(readFileSync(process.env.SETTINGS_FILE ?? "", "utf8"));
const { KUBEFLOW_USERID_HEADER = "kubeflow-userid", KUBEFLOW_USERID_PREFIX = "", POD_NAMESPACE = "" } = process.env;
const USER_HEADER = KUBEFLOW_USERID_HEADER.toLowerCase();
const SERVER = { host: "127.0.0.1", port: SETTINGS.ports.rest.server };
const ITSELF = { [USER_HEADER]: `${KUBEFLOW_USERID_PREFIX}system:serviceaccount:${POD_NAMESPACE}:${SETTINGS.account}` };
const UUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";
const NAMESPACE = /^[a-z0-9][a-z0-9-]*$/;
const LARGEST_BODY = 64 << 20;
const UNANSWERED = "Pipelines' API server did not answer.";

const agent = new https.Agent({ keepAlive: true, ca: readFileSync(`${SETTINGS.accountFolder}/ca.crt`) });

/** @type {(stream: AsyncIterable<Buffer>) => Promise<Buffer>} */
async function bodyOf(stream) {
  const chunks = [];
  let length = 0;
  for await (const chunk of stream) {
    if ((length += chunk.length) > LARGEST_BODY) throw new Refusal("The request is too large.", 413);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** @type {(id: unknown) => string} */
function checkedId(id) {
  if (typeof id === "string" && new RegExp(`^${UUID}$`).test(id)) return id;
  throw new Refusal(`${JSON.stringify(id)} is not an id.`, 400);
}

/**
 * Reads from the server, and makes its refusal the guard's.
 * @type {(path: string, headers?: Identity) => Promise<any>}
 */
async function read(path, headers = ITSELF) {
  const { status, body } = await ask({ ...SERVER, path, headers }, UNANSWERED);
  const answer = JSON.parse(body);
  if (status !== 200) throw new Refusal(answer.message ?? UNANSWERED, status);
  return answer;
}

/** @type {(id: unknown, identity?: Identity) => Promise<any>} */
const readPipeline = (id, identity) => read(`/apis/v2beta1/pipelines/${checkedId(id)}`, identity);

/**
 * The server finds a version by its own id, whichever pipeline the path names.
 * @type {(id: unknown, identity?: Identity) => Promise<any>}
 */
const readVersion = (id, identity) => read(`/apis/v2beta1/pipelines/-/versions/${checkedId(id)}`, identity);

/** @type {(path: string, sent?: object) => Promise<any>} */
async function askKubernetes(path, sent) {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
  const token = readFileSync(`${SETTINGS.accountFolder}/token`, "utf8");
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const call = { protocol: "https:", agent, host, port, path, headers, method: sent ? "POST" : "GET" };
  const unanswered = "Kubernetes did not say who the caller is.";
  const { status, body } = await ask({ ...call, body: JSON.stringify(sent) }, unanswered);
  if (status >= 300) throw new Refusal(unanswered, 503);
  return JSON.parse(body);
}

/**
 * Finds the caller's name as the server does.
 * @type {(identity: Identity) => Promise<string | undefined>}
 */
async function userOf({ [USER_HEADER]: named, authorization }) {
  if (named) return named.slice(KUBEFLOW_USERID_PREFIX.length);
  if (!authorization?.startsWith("Bearer ")) return undefined;
  const spec = { token: authorization.slice("Bearer ".length), audiences: ["pipelines.kubeflow.org"] };
  const { status } = await askKubernetes("/apis/authentication.k8s.io/v1/tokenreviews", { spec });
  return status.authenticated ? status.user.username : undefined;
}

/**
 * The namespace of a caller that is a service account, as a notebook is.
 * @type {(identity: Identity) => Promise<string | undefined>}
 */
async function homeOf(identity) {
  return /^system:serviceaccount:([^:]+):/.exec((await userOf(identity)) ?? "")?.[1];
}

/**
 * Shared pipelines belong to the platform's own namespace, as Pipelines has it from 2.16.1 for all but uploads.
 * @type {(identity: Identity, verb: string) => Promise<boolean>}
 */
async function mayChangeShared(identity, verb) {
  const user = await userOf(identity);
  if (!user) return false;
  const resourceAttributes = { namespace: POD_NAMESPACE, verb, group: "pipelines.kubeflow.org", resource: "pipelines" };
  const spec = { user, resourceAttributes };
  return (await askKubernetes("/apis/authorization.k8s.io/v1/subjectaccessreviews", { spec })).status.allowed === true;
}

/** @type {(namespace: unknown) => boolean} */
const isShared = (namespace) => !namespace || namespace === "-";

module.exports = {
  ...{ NAMESPACE, SERVER, SETTINGS, UNANSWERED, USER_HEADER, UUID },
  ...{ askKubernetes, bodyOf, checkedId, homeOf, isShared, mayChangeShared, read, readPipeline, readVersion },
};
