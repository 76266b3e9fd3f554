// Calls the API server with the pod's own account.
"use strict";
const { readFile } = require("node:fs/promises");
const { ask, Refusal } = require("./guard.cjs");

const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
const { ACCOUNT_FOLDER = "/var/run/secrets/kubernetes.io/serviceaccount" } = process.env;

/**
 * Gives undefined for an object that does not exist. Any other failure is a refusal, so a check that could not look fails.
 * @param {string} path
 * @param {string} method
 * @param {object} [object]
 * @returns {Promise<any>}
 */
async function kubernetes(path, method = "GET", object = undefined) {
  // The kubelet renews the token.
  const [token, ca] = await Promise.all(
    ["token", "ca.crt"].map((file) => readFile(`${ACCOUNT_FOLDER}/${file}`, "utf8")),
  );
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const call = { host, port, path, method, headers, ca, body: JSON.stringify(object) };
  const { status, body } = await ask(call, "Kubernetes' API server did not answer.");
  if (status === 404) return undefined;
  if (status < 300) return JSON.parse(body);
  console.error(`${method} ${path} was answered with ${status}: ${body}`);
  throw Object.assign(new Refusal(`Kubernetes' API server answered ${status}.`, 503), { cause: body });
}

/** @type {(text: unknown) => text is string} */
const isName = (text) => typeof text === "string" && /^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/.test(text);

/**
 * The pods that have an address now. One that has ended keeps it in its status, and a new one may not have reported it yet.
 * @type {(address: string) => Promise<any[]>}
 */
async function podsAt(address) {
  const { items } = await kubernetes(`/api/v1/pods?fieldSelector=${encodeURIComponent(`status.podIP=${address}`)}`);
  return items.filter((/** @type {any} */ { status }) => /^(Pending|Running)$/.test(status.phase));
}

/** @type {(user: string, action: object, groups?: string[]) => Promise<boolean>} */
async function may(user, resourceAttributes, groups = undefined) {
  const review = { spec: { user, groups, resourceAttributes } };
  return (await kubernetes("/apis/authorization.k8s.io/v1/subjectaccessreviews", "POST", review)).status.allowed;
}

module.exports = { isName, kubernetes, may, podsAt };
