// Fills in what Pod Security `restricted` asks for and a pod leaves unset.
"use strict";

/** @type {{ container: Record<string, any>, user: number, group: number }} */
const DEFAULTS = JSON.parse(process.env.SETTINGS ?? "");

/** @type {(spec: Record<string, any>) => object[]} */
module.exports = function patchFor(spec) {
  if (spec.os?.name === "windows") return [];
  const pod = spec.securityContext ?? {};
  const patch = [];
  let choseUser = false;
  for (const list of ["initContainers", "containers"]) {
    for (const [at, { securityContext: own = {} }] of (spec[list] ?? []).entries()) {
      /** @type {(field: string) => boolean} */
      const lacks = (field) => (own[field] ?? pod[field]) === undefined;
      const value = { ...own, capabilities: { ...DEFAULTS.container.capabilities, ...own.capabilities } };
      for (const [field, usual] of Object.entries(DEFAULTS.container)) if (lacks(field)) value[field] = usual;
      // A container that says that it is not root keeps the user of its image.
      if (lacks("runAsNonRoot") && lacks("runAsUser")) [value.runAsUser, choseUser] = [DEFAULTS.user, true];
      patch.push({ op: "add", path: ["/spec", list, at, "securityContext"].join("/"), value });
    }
  }
  if (choseUser) patch.push({ op: "add", path: "/spec/securityContext", value: { fsGroup: DEFAULTS.group, ...pod } });
  return patch;
};
