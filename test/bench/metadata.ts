// What the guard of the metadata server costs, with and without it in one run. Prints Markdown.
//
//   npm run bench:metadata [-- --only calls,run] [--tasks 100] [--runs 3]
//
// `calls` runs on loopback. `run` starts a sandbox, and needs the real programs in KUBEFLOW_SANDBOX_PROGRAMS.
import { join } from "node:path";
import { parseArgs } from "node:util";
import { suppliedFolder } from "../../stacks/local/supplied";
import setUp from "../support/global-setup";
import { succeed } from "../support/run";
import { compareRuns } from "./metadata-runs";

const { values: flags } = parseArgs({
  options: {
    only: { type: "string", default: "calls,run" },
    tasks: { type: "string", default: "100" },
    runs: { type: "string", default: "3" },
  },
});

async function calls() {
  const { metadataOnLoopback } = await import("../support/metadata");
  const world = await metadataOnLoopback();
  try {
    await world.startGuard();
    const args = [join(__dirname, "metadata_calls.py"), world.ports.store, world.ports.guard, flags.tasks];
    console.log((await succeed(world.start(args))).stdout);
  } finally {
    world.stop();
  }
}

async function wholeRun() {
  const { email, staticUsers } = await import("../support/curl");
  const { CONTROLLERS, Lab } = await import("../rig/lab");
  const { lacking } = await import("../support/supplied");
  const { only, RELEASE } = await import("../support/upstream");
  const missing = lacking("python");
  if (missing.length > 0) throw new Error(`KUBEFLOW_SANDBOX_PROGRAMS lacks ${missing.join(", ")}.`);
  const lab = await Lab.start(CONTROLLERS.real, { supplied: suppliedFolder() });
  try {
    const parts = { certManager: true, istio: true, gateway: true, oauth2Proxy: true, pipelines: true };
    const people = {
      dex: { users: staticUsers("user") },
      profiles: { profiles: [{ name: "team", owner: email("user") }] },
    };
    await lab.up({ ...RELEASE, components: only({ ...parts, ...people }) });
    await compareRuns(lab, "team", Number(flags.tasks), Number(flags.runs));
  } finally {
    lab.stop();
  }
}

async function main() {
  const cleanUp = await setUp();
  try {
    if (flags.only.split(",").includes("calls")) await calls();
    if (flags.only.split(",").includes("run")) await wholeRun();
  } finally {
    cleanUp();
  }
}

void main();
