// Compares the library with its peers on fresh sandboxes, in one run, and prints a Markdown report.
//
//   npm run bench [-- --only render,patches,scale,preview,loop,library,checkpoints,pulls,unchanged,directory]
//                     [--runs 3] [--cap SECONDS]
import { existsSync, statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { parseArgs } from "node:util";
import { ROOT } from "../../stacks/local/shell";
import { stageOverlay } from "../support/example";
import setUp from "../support/global-setup";
import { CONTROLLERS, Lab } from "../rig/lab";
import { buildRelease, LAST_RELEASE } from "../support/last-release";
import { command, fileOf, run, succeed } from "../support/run";
import { watchMemory } from "./memory";

const WORKLOADS = 51;
const PULLS = { env: { POD_EDITOR: join(__dirname, "delays.js"), PULL_SECONDS: "20" } };
const ALL = "render,patches,scale,preview,loop,library,checkpoints,pulls,unchanged,directory";
const { values: flags } = parseArgs({
  options: {
    only: { type: "string", default: ALL },
    runs: { type: "string", default: "3" },
    cap: { type: "string", default: "600" },
  },
});
const wants = (part) => flags.only.split(",").includes(part);
const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);
const directoryProgram = (example) =>
  `new k8s.kustomize.v2.Directory("kubeflow", { directory: ${JSON.stringify(example)} });`;

/** Undefined if any run did not finish. */
function middleOf(values) {
  return values.includes(undefined) ? undefined : values.toSorted((left, right) => left - right)[values.length >> 1];
}

async function median(count, measure) {
  const seconds: number[] = [];
  for (let at = 0; at < count; at++) seconds.push((await succeed(measure())).seconds);
  return middleOf(seconds);
}

async function withLab(use, options = {}) {
  const lab = await Lab.start(CONTROLLERS.platform, options);
  try {
    return await use(lab);
  } finally {
    lab.stop();
  }
}

async function isAllReady(lab) {
  const workloads = await lab.list("deployments,statefulsets,daemonsets --all-namespaces");
  const isReady = ({ spec, status }) =>
    (status.availableReplicas ?? status.numberAvailable ?? 0) >= (spec.replicas ?? 1);
  return workloads.length >= WORKLOADS && workloads.every(isReady);
}

/** Repeats `attempt` until it succeeds, and then waits until every workload is Ready. */
function install(label, attempt, { prepare = (_lab) => undefined, between = 0, cap = 1800, ...sandbox } = {}) {
  return withLab(async (lab) => {
    prepare(lab);
    const memory = watchMemory();
    const began = performance.now();
    const elapsed = () => (performance.now() - began) / 1000;
    let [attempts, isDone] = [0, false];
    while (!isDone && elapsed() < cap) {
      if (attempts++ > 0) await pause(between * 1000);
      // `timeout` ends the attempt's whole process group.
      isDone =
        (await lab.inside(["timeout", "--signal=KILL", String(Math.ceil(Math.max(1, cap - elapsed()))), ...attempt]))
          .status === 0;
    }
    while (isDone && !(await isAllReady(lab)) && elapsed() < cap) await pause(1000);
    const seconds = isDone && elapsed() < cap ? elapsed() : undefined;
    const { total, node } = memory.stop();
    const state =
      existsSync(lab.stateFile) && attempt[0] === "pulumi" && seconds ? statSync(lab.stateFile).size / 1e6 : undefined;
    const time = seconds ? `${seconds.toFixed(0)} s` : `unfinished at ${cap} s`;
    row(
      label,
      time,
      attempts,
      lab.failedWrites().length,
      `${total.toFixed(0)} MB`,
      node ? `${node.toFixed(0)} MB` : "",
      state ? `${state.toFixed(1)} MB` : "",
    );
    return { seconds, node, state };
  }, sandbox);
}

/** Each checkout in turn brings one stack up to date, and is then timed on it with checkpoints. */
function runsWithNoChange(release, checkouts) {
  return withLab(async (lab) => {
    const times: Record<string, number>[] = [];
    for (const checkout of checkouts) {
      lab.useLibraryAt(checkout);
      lab.env.PULUMI_SKIP_CHECKPOINTS = "true";
      await lab.up(release);
      lab.env.PULUMI_SKIP_CHECKPOINTS = undefined;
      times.push({
        up: await median(Number(flags.runs), () => lab.tryUp(undefined, "--expect-no-changes")),
        preview: await median(Number(flags.runs), () => lab.pulumi("preview", "--expect-no-changes")),
      });
    }
    return times;
  });
}

async function bench(release) {
  const example = stageOverlay(release);
  const results: [string, number, string, number][] = [];
  const ratio = (label, ours, theirs, target, unit = "s") =>
    ours &&
    theirs &&
    results.push([label, ours / theirs, `${ours.toFixed(1)} ${unit} / ${theirs.toFixed(1)} ${unit}`, target]);
  const config = fileOf(release);
  await succeed(command(["plan", "--config", config]));
  console.log(`${availableParallelism()} cores, Node ${process.version}\n`);

  if (wants("render")) {
    const peer = await median(3, () => run(["kustomize", "build", example]));
    for (const name of ["render", "plan"])
      ratio(
        `\`${name}\`, warm cache, to \`kustomize build\``,
        await median(3, () => command([name, "--config", config])),
        peer,
        0.2,
      );
  }
  if (wants("patches")) {
    const patches = Array.from({ length: 100 }, (_, at) => ({
      target: { kind: "Deployment", name: ["istiod", "istio-ingressgateway", "cert-manager"][at % 3] },
      patch: { metadata: { annotations: { [`example.com/note-${at}`]: "a" } } },
    }));
    const timeWith = (settings) =>
      median(5, () => command(["plan", "--config", fileOf({ ...release, preset: "trainer", ...settings })]));
    ratio("`plan` of `trainer` with 100 patches, to none", await timeWith({ patches }), await timeWith({}), 3);
  }
  if (wants("scale")) {
    const planning = async (copies) =>
      JSON.parse(
        (
          await succeed(
            run([
              process.execPath,
              "--expose-gc",
              "--import",
              "tsx",
              join(__dirname, "scale.ts"),
              copies,
              JSON.stringify(release),
            ]),
          )
        ).stdout,
      );
    const [one, ten] = [await planning("1"), await planning("10")];
    ratio(`Planning ${ten.objects} objects to ${one.objects}: time`, ten.milliseconds, one.milliseconds, 12, "ms");
    ratio("The same: memory", ten.bytes / 1e6, one.bytes / 1e6, 12, "MB");
  }
  if (wants("preview")) {
    await withLab(async (lab) => {
      lab.configure(release);
      const ours = await median(1, () => lab.pulumi("preview"));
      lab.useProgram(directoryProgram(example));
      // Whether the peer's preview succeeds does not change how long it takes.
      ratio("`pulumi preview` of a new stack, to `Directory`'s", ours, (await lab.pulumi("preview")).seconds, 0.5);
    });
  }

  row("Installer", "Until Ready", "Attempts", "Failed writes", "Peak memory", "Of which Node", "State");
  row(...Array(7).fill("---"));
  const up = ["pulumi", "up", "--yes", "--skip-preview", "--non-interactive"];
  const apply = [
    "bash",
    "-o",
    "pipefail",
    "-c",
    'kustomize build "$0" | kubectl apply --server-side --force-conflicts -f -',
    example,
  ];
  const library = (skip) => ({
    prepare: (lab) => void (lab.configure(release), (lab.env.PULUMI_SKIP_CHECKPOINTS = skip)),
  });
  const installers = {
    loop: () => install("Upstream's loop", apply, { between: 20 }),
    library: () => install("This library, no checkpoints", up, library("true")),
    checkpoints: () => install("This library, checkpoints on a file backend", up, library(undefined)),
    pullsLoop: () => install("With pulls: upstream's loop", apply, { between: 20, ...PULLS }),
    pullsCheckpoints: () => install("With pulls: this library, checkpoints", up, { ...library(undefined), ...PULLS }),
  };
  // They take turns, so that a machine whose speed drifts favours none.
  const runs: Record<string, any[]> = Object.fromEntries(Object.keys(installers).map((part) => [part, []]));
  for (let round = 0; round < Number(flags.runs); round++)
    for (const part of Object.keys(installers).filter((name) => wants(name.replace(/^pulls.*/, "pulls"))))
      runs[part].push(await installers[part]());
  const middle = (part, measure) => middleOf(runs[part].map((each) => each[measure]));
  ratio("Install with checkpoints, to the loop", middle("checkpoints", "seconds"), middle("loop", "seconds"), 0.8);
  ratio("Install without checkpoints, to the loop", middle("library", "seconds"), middle("loop", "seconds"), 0.5);
  ratio(
    "Install with checkpoints and pulls, to the loop",
    middle("pullsCheckpoints", "seconds"),
    middle("pullsLoop", "seconds"),
    1,
  );
  if (wants("unchanged")) {
    const [theirs, ours] = await runsWithNoChange(release, [await buildRelease(LAST_RELEASE), ROOT]);
    for (const name of ["up", "preview"])
      ratio(`\`${name}\` with no change, to \`${LAST_RELEASE}\`'s`, ours[name], theirs[name], 0.7);
  }
  if (wants("directory")) {
    await install("`kustomize.v2.Directory`, no checkpoints", up, {
      prepare: (lab) => lab.useProgram(directoryProgram(example)),
      cap: Number(flags.cap),
    });
  }

  console.log();
  row("Measure", "Figures", "Result", "Target", "Met");
  row(...Array(5).fill("---"));
  for (const [label, value, figures, target] of results)
    row(label, figures, value.toFixed(2), `at most ${target}`, value <= target ? "yes" : "no");
  for (const [label, measure, target] of [
    ["Peak memory of the Node program", "node", 450],
    ["State", "state", 5],
  ] as const) {
    const most = Math.max(...["library", "checkpoints"].map((part) => middle(part, measure) ?? 0));
    if (most)
      row(
        label,
        "",
        `${most.toFixed(measure === "node" ? 0 : 1)} MB`,
        `at most ${target} MB`,
        most <= target ? "yes" : "no",
      );
  }
}

void setUp().then((cleanUp) => bench(require("../support/upstream").RELEASE).finally(cleanUp));
