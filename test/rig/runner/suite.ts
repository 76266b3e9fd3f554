import { inLanes } from "./lanes";
import type { Result, Results } from "./results";
import type { World } from "../worlds";

export interface Suite {
  worlds: Record<string, World>;
  results: Results;
  sourceOf(name: string): string;
  /** The programs that a world needs, and that nobody has supplied. */
  lacking(name: string): string[];
  /** Runs a world's tests, and gives them if none failed. */
  run(name: string): Promise<Result["tests"] | undefined>;
  say(line: string): void;
}

const minutes = (seconds) => `${(seconds / 60).toFixed(1)} min`;

function passed({ seconds, tests }: Result) {
  const skipped = tests.filter(({ status }) => status !== "passed");
  return [
    `${tests.length - skipped.length} tests passed in ${minutes(seconds)}`,
    ...skipped.map(({ name }) => `    skipped: ${name}`),
  ].join("\n");
}

/** Says where each world stands, and gives those that can run and have no result. With `isAgain`, none has a result. */
export function owed(suite: Suite, isAgain = false) {
  const due = Object.entries(suite.worlds).filter(([name, world]) => {
    const lacking = suite.lacking(name);
    const result = isAgain ? undefined : suite.results.get(name, suite.sourceOf(name));
    if (lacking.length > 0) suite.say(`${name}: not run, as these are not supplied: ${lacking.join(", ")}`);
    else suite.say(result ? `${name}: on this source, ${passed(result)}` : `${name}: owed, about ${world.minutes} min`);
    return lacking.length === 0 && !result;
  });
  if (Object.keys(suite.worlds).some((name) => suite.lacking(name).length > 0))
    suite.say(
      "Supply programs in KUBEFLOW_SANDBOX_PROGRAMS, and sync.py in KUBEFLOW_MIRROR: see docs/how-it-works/testing.md.",
    );
  return Object.fromEntries(due);
}

/** Runs these worlds, remembers each as it passes, and gives the names of those that did not. */
export async function runAll(suite: Suite, due: Suite["worlds"], lanes: number) {
  const failed: string[] = [];
  const start = Date.now();
  // The library was built before this, so a world that starts later still tests the source as it is now.
  const sources = Object.fromEntries(Object.keys(due).map((name) => [name, suite.sourceOf(name)]));
  await inLanes(due, lanes, async (name) => {
    const [source, began] = [sources[name], Date.now()];
    // A failure must not leave an earlier pass standing.
    suite.results.forget(name, source);
    suite.say(`${name}: started`);
    const tests = await suite.run(name);
    const seconds = Math.round((Date.now() - began) / 1000);
    const fail = (why) => void (failed.push(name), suite.say(`${name}: FAILED after ${minutes(seconds)}${why}`));
    if (!tests) return fail("");
    if (!tests.some(({ status }) => status === "passed")) return fail(", as every test was skipped");
    if (suite.sourceOf(name) !== source) return fail(", as its source has changed since the run began");
    suite.results.set(name, source, { seconds, tests });
    suite.say(`${name}: ${passed({ seconds, tests })}`);
  });
  const names = Object.keys(suite.worlds);
  const notRun = names.filter((name) => suite.lacking(name).length > 0);
  const listed = (some) => (some.length > 0 ? `${some.length} (${some.join(", ")})` : "0");
  suite.say(
    `After ${minutes((Date.now() - start) / 1000)}. Worlds passed: ${names.length - failed.length - notRun.length}. ` +
      `Failed: ${listed(failed)}. Not run: ${listed(notRun)}.`,
  );
  return failed;
}
