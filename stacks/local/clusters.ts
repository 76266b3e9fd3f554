import { execFileSync, spawn } from "node:child_process";
import { existsSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { ROOT, run, succeeds } from "./shell";
import { BUILT, needSandbox } from "./tools";

/** A cluster, and how a command reaches it. */
export interface Target {
  kubeconfig: string;
  /** What goes before a command, to put it on the cluster's network. */
  prefix: string[];
}

const SANDBOX = join(ROOT, "stacks/local/sandbox/cluster.sh");

export function sandboxAt(folder: string): Target {
  return { kubeconfig: join(folder, "kubeconfig"), prefix: [SANDBOX, "run", folder] };
}

export interface SandboxOptions {
  /** More variables for the sandbox's scripts, whose first lines say which they read. */
  env?: Record<string, string>;
  clusterDomain?: string;
  /** A folder of executables, each of which runs in place of the image that it is named after. */
  supplied?: string;
}

/** `controllers` are the real programs to run. Any other image is stood in for. */
export async function startSandbox(
  folder: string,
  controllers: readonly string[],
  { env: more, clusterDomain, supplied }: SandboxOptions = {},
): Promise<Target> {
  needSandbox(controllers);
  const policies = controllers.includes("kube-network-policies") ? "true" : undefined;
  const env = {
    ...process.env,
    CLUSTER_DOMAIN: clusterDomain,
    NETWORK_POLICIES: policies,
    SUPPLIED: supplied,
    ...more,
  };
  execFileSync(SANDBOX, ["up", folder, BUILT], { env, stdio: ["ignore", "inherit", "inherit"] });
  if (more?.NODES) return sandboxAt(folder);
  const log = join(folder, "log", "images.log");
  const output = openSync(log, "a");
  // It ends by itself once the sandbox is gone.
  const images = spawn(
    SANDBOX,
    ["run", folder, process.execPath, join(ROOT, "stacks/local/sandbox/images.js"), folder, ...controllers],
    { env, detached: true, stdio: ["ignore", output, output] },
  );
  while (!existsSync(join(folder, "images.ready"))) {
    if (images.exitCode !== null) throw new Error(`The sandbox's images did not load:\n${readFileSync(log, "utf8")}`);
    await pause(200);
  }
  images.unref();
  return sandboxAt(folder);
}

export function stopSandbox(folder: string): void {
  if (existsSync(join(folder, "init.pid"))) run(SANDBOX, "down", folder);
}

export function isSandboxRunning(folder: string): boolean {
  return (
    existsSync(join(folder, "images.ready")) && succeeds(SANDBOX, "run", folder, "kubectl", "get", "--raw", "/readyz")
  );
}
