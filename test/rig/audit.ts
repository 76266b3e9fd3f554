import { existsSync, readFileSync, statSync } from "node:fs";

export const ALL_WRITES = ["create", "update", "patch", "delete"];

export const endOf = (file) => (existsSync(file) ? statSync(file).size : 0);

/** The installer's writes in the API server's audit log after an offset, dry runs aside. */
export function writesIn(file, offset = 0) {
  return (existsSync(file) ? readFileSync(file).subarray(offset).toString() : "")
    .split("\n")
    .filter((line) => line.endsWith("}") && ALL_WRITES.some((verb) => line.includes(`"verb":"${verb}"`)))
    .map((line) => JSON.parse(line))
    .filter(({ requestURI }) => !requestURI.includes("dryRun"))
    .map(({ verb, objectRef, responseStatus }) => ({
      verb,
      ...objectRef,
      code: responseStatus.code,
      message: responseStatus.message,
    }));
}

export const withVerbs = (writes, verbs = ["create", "update", "patch"]) =>
  writes.filter(({ verb }) => verbs.includes(verb));

export const failuresOf = (writes) =>
  withVerbs(writes)
    .filter(({ code }) => code >= 400)
    .map(({ code, resource, name, message }) => `${code} ${resource}/${name}: ${message}`);
