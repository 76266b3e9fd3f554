import { type Manifest, podSpecOf, setEnv } from "../../manifest";
import { preload } from "../base";
import { SELF_SERVICE_HEADER } from "../profiles/provides";

const NAME = "dashboard-self-service";
const FOLDER = "/etc/self-service";

/**
 * The dashboard makes a profile of any name for any owner, and has no setting against that. So Node loads this script
 * first, which answers the form itself. The owner is the caller, and the name is one of two that follow from their login.
 */
const SCRIPT = String.raw`"use strict";
const http = require("http");

const { PROFILES_KFAM_SERVICE_HOST: host, PROFILES_KFAM_SERVICE_PORT: port = 8081, USERID_HEADER, USERID_PREFIX = "" } = process.env;
const refusal = (message, status = 403) => Object.assign(new Error(message), { status });
// This is how the form proposes a name.
const nameFrom = (text) => text.replace(/\W/g, "-").replace(/^-+|-+$|_/g, "").toLowerCase();

async function textOf(stream) {
  let text = "";
  for await (const chunk of stream) if ((text += chunk).length > 10000) throw refusal("This request is too long.", 413);
  return text;
}

async function create(request) {
  const user = (request.headers[USERID_HEADER.toLowerCase()] || "").slice(USERID_PREFIX.length);
  if (!/^[\w.%+'@-]+$/.test(user)) throw refusal("Only a person who has logged in can make a profile.");
  const names = [user.split("@")[0], user].map(nameFrom).filter((each) => /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(each));
  const { namespace: name = names[0] } = JSON.parse((await textOf(request)) || "{}");
  const advice = names.length > 0 ? "Your profile can be called " + names.join(" or ") + "." : "Ask an administrator for a profile.";
  if (!names.includes(name)) throw refusal(advice);
  const headers = { "content-type": "application/json", "${SELF_SERVICE_HEADER}": "true" };
  const answer = await new Promise((resolve, reject) => {
    const asking = http.request({ host, port, path: "/kfam/v1/profiles", method: "POST", headers, timeout: 20000 }, resolve);
    asking.on("error", () => reject(refusal("The profile controller did not answer.", 503))).on("timeout", () => asking.destroy());
    asking.end(JSON.stringify({ metadata: { name }, spec: { owner: { kind: "User", name: user } } }));
  });
  const reason = await textOf(answer);
  if (answer.statusCode !== 200) throw refusal(name + " could not be made (" + reason + "). " + advice);
  return "Created namespace " + name;
}

const emit = http.Server.prototype.emit;
http.Server.prototype.emit = function (event, request, response) {
  if (event !== "request" || request.method !== "POST" || request.url !== "/api/workgroup/create") return emit.apply(this, arguments);
  const reply = (status, body) => response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  create(request).then((message) => reply(200, { message }), ({ status = 400, message }) => reply(status, { error: message }));
  return true;
};
`;

/** Shows the dashboard's form to a user who has no profile, and returns the object to add. */
export function offerSelfService(server: Manifest): Manifest {
  const pod = podSpecOf(server);
  const [app] = pod.containers;
  (pod.volumes ??= []).push({ name: NAME, configMap: { name: NAME } });
  (app.volumeMounts ??= []).push({ name: NAME, mountPath: FOLDER, readOnly: true });
  preload(app, `${FOLDER}/script.cjs`);
  setEnv(app, "REGISTRATION_FLOW", "true");
  const metadata = { name: NAME, namespace: server.metadata.namespace };
  return { apiVersion: "v1", kind: "ConfigMap", metadata, data: { "script.cjs": SCRIPT } };
}
