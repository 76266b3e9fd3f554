// Runs the worlds that have no result on this source, or lists them.
//
//   main.ts [--owed] [--again] [--ci] [--lanes N] [WORLD...]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { commitOf, useMirror } from "../../../stacks/local/mirror";
import { CACHE, ROOT } from "../../../stacks/local/shell";
import { needKustomize, needPulumi, needSandbox } from "../../../stacks/local/tools";
import { lackingOf } from "../../support/supplied";
import { buildForTests } from "../programs";
import { WORLDS } from "../worlds";
import { longestFirst } from "./lanes";
import { Results, testsIn } from "./results";
import { sourceOf } from "./sources";
import { owed, runAll, type Suite } from "./suite";

const USAGE = "Give any of --owed, --again, --ci and --lanes N, and the names of worlds.";

function argumentsGiven() {
  try {
    return parseArgs({
      allowPositionals: true,
      options: {
        owed: { type: "boolean" },
        again: { type: "boolean" },
        ci: { type: "boolean" },
        lanes: { type: "string", default: String(Math.min(availableParallelism(), 4)) },
      },
    });
  } catch (error: any) {
    throw new Error(`${error.message.split(".")[0]}. ${USAGE}`, { cause: error });
  }
}

const VITEST = [join(ROOT, "node_modules/vitest/vitest.mjs"), "run", "--config", "test/vitest.config.mts"];

async function run(name: string) {
  const folder = mkdtempSync(join(tmpdir(), `pulumi-kubeflow-${name}-`));
  const [log, report] = [join(folder, "log"), join(folder, "report.json")];
  const output = openSync(log, "w");
  const reporters = ["--reporter=verbose", "--reporter=json", `--outputFile.json=${report}`];
  console.log(`    its log is ${log}`);
  const [status] = await once(
    spawn(process.execPath, [...VITEST, "--project", name, "--allowOnly=false", ...reporters], {
      cwd: ROOT,
      stdio: ["ignore", output, output],
      // A world that an earlier run left is not the one that this source would make.
      env: { ...process.env, NO_COLOR: "1", KUBEFLOW_KEEP_WORLDS: undefined },
    }),
    "close",
  );
  closeSync(output);
  if (status !== 0) return void console.log(readFileSync(log, "utf8"));
  const tests = testsIn(report);
  rmSync(folder, { recursive: true });
  return tests;
}

async function main() {
  const { values: flags, positionals: named } = argumentsGiven();
  const unknown = named.filter((name) => !Object.hasOwn(WORLDS, name));
  if (unknown.length > 0)
    throw new Error(`There is no world ${unknown.join(", ")}. There are ${Object.keys(WORLDS).join(", ")}.`);
  if (!/^[1-9]\d*$/.test(flags.lanes)) throw new Error(`--lanes: ${flags.lanes} is not a number of 1 or more.`);
  const notInCi = named.filter((name) => flags.ci && !WORLDS[name].inCi).join(" ");
  if (notInCi) throw new Error(`CI does not run ${notInCi}. Use npm run test:full -- ${notInCi}`);
  const mirror = useMirror();
  if (mirror && !commitOf(mirror, "26.03"))
    throw new Error(`KUBEFLOW_MIRROR: ${mirror} has no release 26.03. Name a mirror that has, or unset it.`);
  const chosen =
    named.length > 0
      ? named.map((name) => [name, WORLDS[name]])
      : Object.entries(longestFirst(WORLDS)).filter(([, { inCi }]) => inCi || !flags.ci);
  const suite: Suite = {
    worlds: Object.fromEntries(chosen),
    results: new Results(join(CACHE, "results")),
    sourceOf: (name) => sourceOf(ROOT, name, WORLDS[name]),
    lacking: (name) => lackingOf(...(WORLDS[name].supplied ?? [])),
    run,
    say: console.log,
  };
  const due = owed(suite, flags.again);
  if (flags.owed) return;
  if (Object.keys(due).length > 0) {
    // Two lanes would each start the same build.
    await needKustomize();
    await needPulumi();
    needSandbox([]);
    buildForTests([...new Set(Object.values(due).flatMap(({ programs = [] }) => programs))]);
  }
  if ((await runAll(suite, due, Number(flags.lanes))).length > 0) process.exitCode = 1;
}

main().catch(({ message }) => {
  console.error(message);
  process.exitCode = 1;
});
