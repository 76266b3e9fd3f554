// The web app lets whoever may read a registry's Service change its models, and a profile's viewers may. This program takes
// the app's port, and passes on a change only from somebody who may also update that Service.
"use strict";
const http = require("node:http");
const { pipeline } = require("node:stream");
const { guard, Refusal } = require("./guard.cjs");
const { isName, may } = require("./kubernetes.cjs");

/** @type {{ port: number, behind: number }} */
const { port, behind } = JSON.parse(process.env.SETTINGS ?? "");

/** @type {(request: import("./guard.cjs").Request) => Promise<void>} */
async function judge(request) {
  if (request.method === "GET") return;
  const { pathname, searchParams } = new URL(request.url, "http://registry");
  const [, name] = /^\/api\/v1\/model_registry\/([^/]+)\//.exec(pathname) ?? [];
  const namespace = searchParams.get("namespace");
  if (!isName(name) || !isName(namespace)) throw new Refusal("Name a registry and its namespace.", 400);
  const [user, groups] = ["userid", "groups"].map((part) =>
    // Node reads a header's bytes as Latin-1, and the gateway writes UTF-8.
    Buffer.from(String(request.headers[`kubeflow-${part}`] ?? ""), "latin1").toString(),
  );
  if (!user) throw new Refusal("This request names no user.", 401);
  const action = { verb: "update", resource: "services", namespace, name };
  if (!(await may(user, action, groups ? groups.split(",").map((group) => group.trim()) : [])))
    throw new Refusal(`Only the owner and the editors of ${namespace} may change its models.`);
  // Go splits some queries differently, so the app is sent nothing but what was judged.
  request.url = `${pathname}?namespace=${namespace}`;
}

guard(judge, (message) => ({
  type: "application/json",
  body: JSON.stringify({ error: { code: "refused", message } }),
}));

const server = http.createServer((request, response) => {
  const { method, url: path, headers } = request;
  const passed = http.request({ host: "127.0.0.1", port: behind, method, path, headers, agent: false }, (answer) =>
    pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.headers), () => undefined),
  );
  passed.on("error", () => (response.headersSent ? response.destroy() : response.writeHead(502).end()));
  response.on("close", () => passed.destroy());
  request.pipe(passed);
});
// The sidecar reuses its connections, and would answer with 503 if one were closed just then.
server.keepAliveTimeout = 0;
server.listen(port, process.env.POD_IP);
process.on("SIGTERM", () => process.exit());
