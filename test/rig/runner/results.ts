// Which worlds have passed on which source. Every checkout of a user shares these.
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export interface Result {
  seconds: number;
  tests: { name: string; status: string; seconds: number }[];
}

/** The tests in a report of Vitest's JSON reporter. */
export function testsIn(report: string): Result["tests"] {
  return JSON.parse(readFileSync(report, "utf8"))
    .testResults.flatMap(({ assertionResults }) => assertionResults)
    .map(({ fullName, status, duration = 0 }) => ({ name: fullName, status, seconds: Math.round(duration / 1000) }));
}

export class Results {
  constructor(readonly folder: string) {
    mkdirSync(folder, { recursive: true });
  }

  get(world: string, source: string): Result | undefined {
    try {
      const result: Result = JSON.parse(readFileSync(this.fileOf(world, source), "utf8"));
      return result.tests.some(({ status }) => status === "passed") ? result : undefined;
    } catch {
      // A machine that stops may leave a damaged file, and that is no more a result than a missing one.
      return undefined;
    }
  }

  set(world: string, source: string, result: Result) {
    const file = this.fileOf(world, source);
    writeFileSync(`${file}.part`, JSON.stringify(result, null, 1));
    renameSync(`${file}.part`, file);
  }

  forget(world: string, source: string) {
    rmSync(this.fileOf(world, source), { force: true });
  }

  private fileOf(world: string, source: string) {
    return join(this.folder, `${world}-${source}.json`);
  }
}
