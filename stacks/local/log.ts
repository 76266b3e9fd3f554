import { appendFileSync, closeSync, mkdirSync, openSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

/** Go prints such a line for each of a program's hundreds of modules. */
const GO_FETCHES = /^go: (downloading|finding|found) /;
let file: string | undefined;

/** From now on, what other programs print goes to this file in place of the terminal. */
export function startLog(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(path, "", { mode: 0o600 });
  file = path;
}

export function addToLog(text: string | Buffer): void {
  if (file) appendFileSync(file, text);
}

/** `start` starts a program, and is given where its output goes: the log, or the terminal if there is none. */
export function withLog<T>(start: (output: number | "inherit") => T): T {
  if (!file) return start("inherit");
  const output = openSync(file, "a");
  try {
    return start(output);
  } finally {
    closeSync(output);
  }
}

/** Returns a function that gives all that is logged from now on, for the report of a failure whose cause the terminal has not seen. */
export function markLog(): () => string {
  const path = file;
  if (!path) return () => "";
  const { size } = statSync(path);
  return () => {
    const lines = readFileSync(path).subarray(size).toString().split("\n");
    return lines.map((line) => (line && !GO_FETCHES.test(line) ? `\n  ${line}` : "")).join("");
  };
}
