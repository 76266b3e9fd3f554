// What the dashboard's script knows of people and profiles.
"use strict";
const { ask, Refusal } = require("./guard.cjs");
const { kubernetes } = require("./kubernetes.cjs");

const { PROFILES_KFAM_SERVICE_HOST: host = "profiles-kfam.kubeflow", PROFILES_KFAM_SERVICE_PORT: port = 8081 } =
  process.env;

/** @type {(path: string, query: Record<string, string>) => Promise<any>} */
async function read(path, query) {
  const { status, body } = await ask(
    { host, port, path: `/kfam/v1/${path}?${new URLSearchParams(query)}` },
    "The profile controller did not answer.",
  );
  if (status !== 200) throw new Refusal(`The profile controller answered ${status}.`, 503);
  return JSON.parse(body);
}

/**
 * The settings of `profiles` are read each time, so that a change needs no restart. A value that was an Output has a key of
 * its own, since it may hold any character.
 * @returns {Promise<{ admins: string[], selfService?: { barred: string[], quota?: object, objects: any[] } }>}
 */
async function settings() {
  const found = await kubernetes(String(process.env.PROFILE_SETTINGS_PATH));
  if (!found) throw new Refusal("The settings of profiles are missing.", 503);
  return JSON.parse(found.data["settings.json"], (_, value) => (value?.$key ? found.data[value.$key].slice(1) : value));
}

/**
 * kfam finds bindings by an annotation, which may be out of date, and gives their subjects.
 * @type {(user: string, namespace: string) => Promise<boolean>}
 */
async function isMember(user, namespace) {
  const { bindings } = await read("bindings", { user, namespace });
  return (bindings ?? []).some((/** @type {any} */ binding) => binding.user.name === user);
}

/** @type {(user: string) => Promise<boolean>} */
const isAdmin = async (user) =>
  (await settings()).admins.includes(user) || (await read("role/clusteradmin", { user })) === true;

module.exports = { isAdmin, isMember, settings };
