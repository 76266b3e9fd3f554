// Fills in what Pod Security `restricted` asks for and a pod leaves unset.
"use strict";
const DEFAULTS = require("./defaults.json");

module.exports = function patchFor(spec) {
  if (spec.os?.name === "windows") return [];
  const pod = spec.securityContext ?? {};
  const patch = [];
  let choseUser = false;
  for (const list of ["initContainers", "containers"]) {
    for (const [at, { securityContext: own = {} }] of (spec[list] ?? []).entries()) {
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
