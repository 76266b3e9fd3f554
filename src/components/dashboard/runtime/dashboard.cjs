// The dashboard's API authorizes hardly anybody, and has no setting against that. So Node loads this script first. It
// admits the routes that it lists, each to those who may see what it holds.
"use strict";
const { guard, Refusal } = require("./guard.cjs");
const { isAdmin, isMember } = require("./people.cjs");
const { register } = require("./self-service.cjs");

/** @typedef {(user: string, namespace: string) => Promise<boolean>} Check */

const { USERID_HEADER = "", USERID_PREFIX = "" } = process.env;

/** @type {Check} */
const anybody = async () => true;
/** @type {Check} */
const anyUser = async (user) => user !== "";
/** @type {Check} */
const admins = async (user) => user !== "" && isAdmin(user);
/** @type {Check} */
const members = async (user, namespace) => user !== "" && ((await isMember(user, namespace)) || isAdmin(user));

/** @type {[RegExp, Check][]} */
const ROUTES = [
  [/^GET \/api\/(dashboard-links|dashboard-settings|workgroup\/exists)$/, anybody],
  // With no user, the dashboard would list every profile.
  [/^GET \/api\/workgroup\/env-info$/, anyUser],
  [/^GET \/api\/(?:activities|workgroup\/get-contributors)\/([a-z0-9-]+)$/, members],
  // kfam admits only the profile's owner to these.
  [/^(POST \/api\/workgroup\/add|DELETE \/api\/workgroup\/remove)-contributor\/[a-z0-9-]+$/, anyUser],
  // The charts name every team's pods.
  [/^GET \/api\/(namespaces|workgroup\/get-all-namespaces|metrics(\/(node|podcpu|podmem))?)$/, admins],
];
const FILE = /^(\/[\w.~@-]+)+\.\w+$/;

/** @type {(value: object) => { type: string, body: string }} */
const asJson = (value) => ({ type: "application/json", body: JSON.stringify(value) });

guard(
  async (request) => {
    const { method, headers } = request;
    const [path] = request.url.split("?");
    const user = String(headers[USERID_HEADER.toLowerCase()] ?? "").slice(USERID_PREFIX.length);
    if (method === "POST" && path === "/api/workgroup/create")
      return { status: 200, ...asJson({ message: await register(user, request) }) };
    if (method === "GET" && !/^\/api(\/|$)/i.test(path)) {
      // These metrics count requests by their paths, which name profiles. A scrape does not come through the mesh.
      const isScrape = path === "/prometheus/metrics" && !user && !headers["x-forwarded-client-cert"];
      // Any other path is one of the page's own, which the browser resolves.
      if (!isScrape && path !== "/healthz" && !FILE.test(path)) request.url = "/";
      return undefined;
    }
    for (const [pattern, check] of ROUTES) {
      const match = pattern.exec(`${method} ${path}`);
      if (match && (await check(user, match[1]))) return undefined;
    }
    throw new Refusal("You have no access to this.");
  },
  (error) => asJson({ error }),
);
