import { mkdirSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { stopSandbox } from "../../stacks/local/clusters";

/** Gives the worlds a folder, and ends their clusters afterwards, unless KUBEFLOW_KEEP_WORLDS names one in which they stay. */
export default function setUp() {
  const kept = process.env.KUBEFLOW_KEEP_WORLDS;
  if (kept) mkdirSync(kept, { recursive: true });
  const folder = (process.env.TEST_WORLDS = kept || mkdtempSync("/dev/shm/pulumi-kubeflow-worlds-"));
  const end = () => {
    for (const name of readdirSync(folder)) stopSandbox(join(folder, name, "sandbox"));
    rmSync(folder, { recursive: true, force: true });
  };
  // Vitest runs no teardown when it is interrupted, but it does exit in good order.
  if (!kept) process.once("exit", end);
}
