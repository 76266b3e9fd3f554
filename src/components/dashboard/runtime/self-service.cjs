// Answers the form by which a user makes a profile. The dashboard would make any number, of any name and for any owner.
"use strict";
const { setTimeout: pause } = require("node:timers/promises");
const { Refusal } = require("./guard.cjs");
const { kubernetes } = require("./kubernetes.cjs");
const { settings } = require("./people.cjs");

/** @typedef {import("./guard.cjs").Request} Request */

const { SELF_SERVICE_MARK = "" } = process.env;
const PROFILES = "/apis/kubeflow.org/v1/profiles";
/** How long the user waits for a new profile's defaults, and how long they are tried for. */
const [ANSWER_MS, FURNISH_MS] = [20_000, 3_600_000];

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

/** @type {(user: string) => Promise<void>} */
async function refuseOwner(user) {
  const { items } = await kubernetes(PROFILES);
  const own = items.find((/** @type {any} */ { spec }) => spec?.owner?.name === user);
  if (own) throw new Refusal(`You own the profile ${own.metadata.name}. Ask an administrator for another.`);
}

/**
 * Gives false if the name is taken. kfam could make the profile too, but it drops a quota.
 * @type {(metadata: object, spec: object) => Promise<boolean>}
 */
const create = (metadata, spec) =>
  kubernetes(PROFILES, "POST", { apiVersion: "kubeflow.org/v1", kind: "Profile", metadata, spec }).then(
    Boolean,
    (error) => {
      if (/already exists|ValidatingAdmissionPolicy .* denied request/.test(error.cause)) return false;
      throw error;
    },
  );

/**
 * Puts the policies and the defaults into a namespace as soon as the profile controller has made it.
 * @type {(namespace: string, objects: any[]) => Promise<void>}
 */
async function furnish(namespace, objects) {
  const deadline = Date.now() + FURNISH_MS;
  for (const object of objects) {
    const { apiVersion, kind, metadata } = object;
    const plural = `${kind.toLowerCase().replace(/y$/, "ie")}s`;
    const path = `/api${apiVersion === "v1" ? "" : "s"}/${apiVersion}/namespaces/${namespace}/${plural}`;
    const write = async () =>
      (await kubernetes(`${path}/${metadata.name}`)) ??
      kubernetes(path, "POST", { ...object, metadata: { ...metadata, namespace } });
    for (let wait = 200; !(await write().catch(() => undefined)); wait = Math.min(2 * wait, 30_000)) {
      if (Date.now() > deadline) return console.error(`The profile ${namespace} did not get its ${kind}.`);
      await pause(wait);
    }
  }
}

/**
 * The second name is tried only once the first is known to be somebody else's. So requests at the same time, even at
 * different replicas, all ask for one name, and the API server grants it once.
 * @type {(user: string, request: Request) => Promise<string>}
 */
async function register(user, request) {
  const { selfService } = await settings();
  if (!selfService || selfService.barred.includes(user)) throw new Refusal("Ask an administrator for a profile.");
  if (!/^[\w.%+'#|=&!~/@-]+$/.test(user)) throw new Refusal("Only a person who has logged in can make a profile.");
  const names = [...new Set([user.split("@")[0], user].map(nameFrom))].filter((each) =>
    /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(each),
  );
  const { namespace: typed = names[0] } = JSON.parse((await textOf(request)) || "{}");
  if (names.length > 0 && !names.includes(typed))
    throw new Refusal(`Your profile is named after you. Enter ${names[0]}.`);
  const spec = { owner: { kind: "User", name: user }, resourceQuotaSpec: { hard: selfService.quota } };
  await refuseOwner(user);
  for (const name of names) {
    if (await create({ name, annotations: { [SELF_SERVICE_MARK]: "true" } }, spec)) {
      await Promise.race([furnish(name, selfService.objects), pause(ANSWER_MS, undefined, { ref: false })]);
      return `Created namespace ${name}`;
    }
    await refuseOwner(user);
  }
  throw new Refusal("No name that follows from your login is free. Ask an administrator for a profile.");
}

module.exports = { register };
