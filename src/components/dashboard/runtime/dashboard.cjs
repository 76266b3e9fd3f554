// The dashboard makes a profile of any name for any owner, and has no setting against that. So Node loads this script
// first, which answers the form itself. The owner is the caller, and the name is one of two that follow from their login.
"use strict";
const { ask, guard, Refusal } = require("./guard.cjs");

/** @typedef {import("./guard.cjs").Request} Request */

const { PROFILES_KFAM_SERVICE_HOST: host, PROFILES_KFAM_SERVICE_PORT: port = 8081 } = process.env;
const { USERID_HEADER = "", USERID_PREFIX = "", SELF_SERVICE_HEADER = "" } = process.env;

/** @type {(value: object) => { type: string, body: string }} */
const asJson = (value) => ({ type: "application/json", body: JSON.stringify(value) });

// This is how the form proposes a name.
/** @type {(text: string) => string} */
const nameFrom = (text) =>
  text
    .replace(/\W/g, "-")
    .replace(/^-+|-+$|_/g, "")
    .toLowerCase();

/** @type {(request: Request) => Promise<string>} */
async function textOf(request) {
  let text = "";
  for await (const chunk of request)
    if ((text += chunk).length > 10000) throw new Refusal("This request is too long.", 413);
  return text;
}

/** @type {(request: Request) => Promise<string>} */
async function create(request) {
  const user = String(request.headers[USERID_HEADER.toLowerCase()] ?? "").slice(USERID_PREFIX.length);
  if (!/^[\w.%+'@-]+$/.test(user)) throw new Refusal("Only a person who has logged in can make a profile.");
  const names = [user.split("@")[0], user]
    .map(nameFrom)
    .filter((each) => /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(each));
  const { namespace: name = names[0] } = JSON.parse((await textOf(request)) || "{}");
  const advice =
    names.length > 0 ? "Your profile can be called " + names.join(" or ") + "." : "Ask an administrator for a profile.";
  if (!names.includes(name)) throw new Refusal(advice);
  const headers = { "content-type": "application/json", [SELF_SERVICE_HEADER]: "true" };
  const body = JSON.stringify({ metadata: { name }, spec: { owner: { kind: "User", name: user } } });
  const call = { host, port, path: "/kfam/v1/profiles", method: "POST", headers, body };
  const answer = await ask(call, "The profile controller did not answer.");
  if (answer.status !== 200) throw new Refusal(name + " could not be made (" + answer.body + "). " + advice);
  return "Created namespace " + name;
}

guard(
  async (request) =>
    request.method === "POST" && request.url === "/api/workgroup/create"
      ? { status: 200, ...asJson({ message: await create(request) }) }
      : undefined,
  (error) => asJson({ error }),
);
