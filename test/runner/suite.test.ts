import { execFileSync } from "node:child_process";
import { chmodSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as tick } from "node:timers/promises";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { inLanes, longestFirst } from "../rig/runner/lanes";
import { Results } from "../rig/runner/results";
import { sourceOf } from "../rig/runner/sources";
import { owed, runAll } from "../rig/runner/suite";
import { folderOf, writeFiles } from "../support/run";

const PASSED = [{ name: "one", status: "passed", seconds: 1 }];
const WORLDS: any = {
  api: { kind: "fake", minutes: 2 },
  mesh: { kind: "kubelet", minutes: 1, reads: ["docs/guides"], supplied: ["kfam"] },
};

function suiteOf(more = {}) {
  const root = folderOf({ ".gitignore": "dist\n", "src/a.ts": "a", "src/b.ts": "b" });
  execFileSync("git", ["init", "--quiet"], { cwd: root });
  execFileSync("git", ["add", "."], { cwd: root });
  const said: string[] = [];
  return {
    root,
    said,
    worlds: WORLDS,
    results: new Results(folderOf()),
    sourceOf: (name) => sourceOf(root, name, WORLDS[name]),
    lacking: () => [] as string[],
    run: async (_name) => PASSED as any,
    say: (line) => void said.push(line),
    ...more,
  };
}

beforeEach(() => void vi.stubEnv("KUBEFLOW_MIRROR", ""));
afterEach(() => void vi.unstubAllEnvs());

const owedBy = (suite) => Object.keys(owed(suite));

test.each([
  ["src/a.ts", ["api", "mesh"]],
  ["src/not-yet-added.ts", ["api", "mesh"]],
  ["package-lock.json", ["api", "mesh"]],
  ["test/support/curl.ts", ["api", "mesh"]],
  ["test/rig/lab.ts", ["api", "mesh"]],
  ["test/cluster/api/a.test.ts", ["api"]],
  ["test/cluster/api-too/a.test.ts", []],
  ["docs/guides/backup.md", ["mesh"]],
  ["docs/reference/security.md", []],
  ["test/engine/a.test.ts", []],
  ["dist/a.js", []],
])("a change to %s leaves %j without a result", async (file, worlds) => {
  const suite = suiteOf();
  await runAll(suite, owed(suite), 2);
  writeFiles(suite.root, { [file]: "changed" });
  expect(owedBy(suite)).toEqual(worlds);
});

test("a deleted file is a change, and its return brings the results back", async () => {
  const suite = suiteOf();
  await runAll(suite, owed(suite), 2);
  rmSync(join(suite.root, "src/b.ts"));
  expect(owedBy(suite)).toEqual(["api", "mesh"]);
  writeFiles(suite.root, { "src/b.ts": "b" });
  expect(owedBy(suite)).toEqual([]);
});

test.each(["kfam", "kfam-1.10.0", "bin/python"])(
  "a new build of %s leaves only the worlds of supplied programs without a result",
  async (name) => {
    const supplied = folderOf({ kfam: "one" });
    chmodSync(join(supplied, "kfam"), 0o755);
    vi.stubEnv("KUBEFLOW_SANDBOX_PROGRAMS", supplied);
    const suite = suiteOf();
    await runAll(suite, owed(suite), 2);
    writeFiles(supplied, { [name]: "another" });
    chmodSync(join(supplied, name), 0o755);
    expect(owedBy(suite)).toEqual(["mesh"]);
  },
);

test.each([
  ["KUBEFLOW_TEST_SDK", () => "3.999.0"],
  ["KUBEFLOW_MIRROR", () => folderOf({ refs: "others" })],
])("a pass does not hold with another %s", async (name, value) => {
  const suite = suiteOf();
  await runAll(suite, owed(suite), 2);
  vi.stubEnv(name, value());
  expect(owedBy(suite)).toEqual(["api", "mesh"]);
});

test.each(["", "{}", '{"seconds":1,"tests":[]}'])("a file that holds %j is no result", (text) => {
  const suite = suiteOf();
  writeFiles(suite.results.folder, { [`api-${suite.sourceOf("api")}.json`]: text });
  expect(owedBy(suite)).toEqual(["api", "mesh"]);
});

test("a world that starts after an edit gets no pass for it, since the library was built before", async () => {
  const suite = suiteOf();
  suite.run = async () => (writeFiles(suite.root, { "src/a.ts": "changed" }), PASSED);
  expect(await runAll(suite, owed(suite), 1)).toEqual(["api", "mesh"]);
});

test("a run goes on past a failed world, and the next resumes with that one", async () => {
  const suite = suiteOf({ run: async (name) => (name === "api" ? undefined : PASSED) });
  expect(await runAll(suite, owed(suite), 1)).toEqual(["api"]);
  expect(owedBy(suite)).toEqual(["api"]);
});

test.each([
  ["fails", () => undefined],
  ["skips every test", () => [{ ...PASSED[0], status: "skipped" }]],
  ["has its source changed meanwhile", (root) => (writeFiles(root, { "src/a.ts": "changed" }), PASSED)],
])("a world that %s loses the pass that it had", async (_, outcome) => {
  const suite = suiteOf({ worlds: { api: WORLDS.api } });
  await runAll(suite, owed(suite), 1);
  suite.run = async () => outcome(suite.root);
  expect(await runAll(suite, owed(suite, true), 1)).toEqual(["api"]);
  writeFiles(suite.root, { "src/a.ts": "a" });
  expect(owedBy(suite)).toEqual(["api"]);
});

test("a world that lacks a program is not run, and a skipped test is named each time", async () => {
  const run = vi.fn(async () => [...PASSED, { name: "two", status: "skipped", seconds: 0 }]);
  const suite = suiteOf({ run, lacking: (name) => (name === "mesh" ? ["kfam"] : []) });
  await runAll(suite, owed(suite), 2);
  expect(run.mock.calls).toEqual([["api"]]);
  expect(suite.said.at(-1)).toContain("Worlds passed: 1. Failed: 0. Not run: 1 (mesh).");
  owed(suite);
  expect(suite.said.slice(-3)).toEqual([
    "api: on this source, 1 tests passed in 0.0 min\n    skipped: two",
    "mesh: not run, as these are not supplied: kfam",
    expect.stringContaining("KUBEFLOW_SANDBOX_PROGRAMS"),
  ]);
});

const MIXED: any = {
  pods: { kind: "kubelet", minutes: 9 },
  launcher: { kind: "own", minutes: 3 },
  api: { kind: "fake", minutes: 2 },
  releases: { kind: "fake", minutes: 5 },
  platform: { kind: "kubelet", minutes: 8, isWhole: true },
  outside: { kind: "kubelet", minutes: 4, isWhole: true },
};

/** What runs each time that a world starts. */
async function startsOf(worlds, lanes) {
  const [running, seen] = [new Set<string>(), [] as string[]];
  await inLanes(worlds, lanes, async (name) => {
    seen.push([...running.add(name)].join("+"));
    for (let minute = 0; minute < worlds[name].minutes; minute++) await tick();
    running.delete(name);
  });
  return seen;
}

test("a whole platform runs alone, and the lanes are otherwise kept full", async () => {
  const starts = await startsOf(longestFirst(MIXED), 2);
  expect(starts).toEqual(["platform", "outside", "pods", "pods+releases", "pods+launcher", "pods+api"]);
});

test("worlds start in the order given", async () => {
  expect(await startsOf(MIXED, 1)).toEqual(Object.keys(MIXED));
});
