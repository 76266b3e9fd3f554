// Refuses a Workflow that names another namespace's lock or artifact repository, which Argo would use with its own rights.
"use strict";
const { serveWebhook } = require("./webhook.cjs");

const { ARGO_NAMESPACE } = process.env;

/**
 * Gives the path and the value of the first field that leads out of `home`. Templates nest to any depth, and Argo reads some
 * of them with a parser that ignores the case of a key.
 * @type {(value: unknown, home: string, path?: string, within?: string) => string | undefined}
 */
function foreignIn(value, home, path = "", within = undefined) {
  if (typeof value !== "object" || value === null) return undefined;
  const allowed = within === "SYNCHRONIZATION" ? "{{workflow.namespace}}" : ARGO_NAMESPACE;
  for (const [key, inner] of Object.entries(value)) {
    const [name, at] = [key.toUpperCase(), Array.isArray(value) ? `${path}[${key}]` : `${path}.${key}`];
    if (within && typeof inner === "string" && inner !== "") {
      if (name === "NAMESPACE" && inner !== home && inner !== allowed) return `${at}: ${inner}`;
      // A status names each lock that is held, and Argo takes those up again as it starts.
      if (/^(MUTEX|SEMAPHORE)$/.test(name) && !inner.startsWith(`${home}/`)) return `${at}: ${inner}`;
    }
    const section = /^(SYNCHRONIZATION|ARTIFACTREPOSITORYREF)$/.test(name) ? name : undefined;
    const found = foreignIn(inner, home, at, within ?? section);
    if (found) return found;
  }
  return undefined;
}

serveWebhook(({ namespace, object: { spec, status } }) => {
  const found = foreignIn({ spec, status }, namespace);
  if (!found) return { allowed: true };
  const message = `${found.slice(1)} is outside the profile ${namespace}. A Workflow may use only its own profile's locks and ConfigMaps, so leave the namespace out.`;
  return { allowed: false, status: { code: 403, message } };
});
