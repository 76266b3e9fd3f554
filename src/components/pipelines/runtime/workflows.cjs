// Refuses a Workflow that names another namespace's lock or artifact repository, which Argo would use with its own rights.
// It also refuses the fields that Argo 4 passes over in silence.
"use strict";
const { serveWebhook } = require("./webhook.cjs");

const { ARGO_NAMESPACE, IS_ARGO_4 } = process.env;
const LOCK = /^[^/]+\/(Mutex\/.+|ConfigMap\/[^/]+\/[^/]+)$/s;
/** @type {[RegExp, string][]} The path of each field that Argo 4 has lost, and what takes its place. */
const REMOVED = [
  [/^spec\.schedule$/, "the list `schedules`"],
  [/^spec(\.workflowSpec)?\.podPriority$/, "`podPriorityClassName`"],
  [/\.synchronization\.mutex$/, "the list `mutexes`"],
  [/\.synchronization\.semaphore$/, "the list `semaphores`"],
];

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

/** @type {(value: any, key: string) => any[]} The values of a key, in any case. */
const valuesOf = (value, key) =>
  Object.entries(value ?? {}).flatMap(([name, inner]) => (name.toUpperCase() === key.toUpperCase() ? inner : []));

/**
 * Argo exits as it starts if it cannot take up a held lock again: one with a malformed name, or one in a database.
 * @type {(status: unknown) => boolean}
 */
const holdsOddLock = (status) =>
  valuesOf(status, "synchronization").some((held) =>
    ["mutex", "semaphore"].some((kind) =>
      valuesOf(held, kind)
        .flatMap((locks) => valuesOf(locks, "holding"))
        .some((hold) => ![hold?.[kind], ...valuesOf(hold, kind)].every((name) => LOCK.test(name))),
    ),
  );

/** @type {(value: unknown, path?: string) => string[]} */
function removedIn(value, path = "spec") {
  const successor = REMOVED.find(([pattern]) => pattern.test(path))?.[1];
  if (value && successor) return [`${path} has no effect in Argo 4. Use ${successor}.`];
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) =>
    removedIn(inner, Array.isArray(value) ? `${path}[${key}]` : `${path}.${key}`),
  );
}

/** @type {(code: number, message: string) => object} */
const refusal = (code, message) => ({ allowed: false, status: { code, message } });

serveWebhook(({ namespace, object: { spec, status }, oldObject }) => {
  const found = foreignIn({ spec, status }, namespace);
  if (found)
    return refusal(
      403,
      `${found.slice(1)} is outside the profile ${namespace}. A Workflow may use only its own profile's locks and ConfigMaps, so leave the namespace out.`,
    );
  if (holdsOddLock(status))
    return refusal(422, "status.synchronization: a held lock must be a mutex, or a semaphore in a ConfigMap.");
  if (!IS_ARGO_4) return { allowed: true };
  // An object from before Argo 4 can still be suspended or stopped.
  const former = removedIn(oldObject?.spec);
  const removed = removedIn(spec).find((message) => !former.includes(message));
  return removed ? refusal(422, removed) : { allowed: true };
});
