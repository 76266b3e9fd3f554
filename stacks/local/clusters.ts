import { spawn } from "node:child_process";
import { existsSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { ROOT, run, succeeds } from "./shell";
import { BUILT, needKind, needSandbox } from "./tools";

/** A cluster, and how a command reaches it. */
export interface Target {
  kubeconfig: string;
  /** What goes before a command, to put it on the cluster's network. */
  prefix: string[];
}

const SANDBOX = join(ROOT, "test/sandbox/cluster.sh");
const KIND_NAME = "pulumi-kubeflow";
export const CONTROLLERS = {
  platform: ["cert-manager", "trainer", "jobset"],
  batch: ["jobset", "kueue", "trainer-2.2", "kuberay", "training-operator"],
};

export function sandboxAt(folder: string): Target {
  return { kubeconfig: join(folder, "kubeconfig"), prefix: [SANDBOX, "run", folder] };
}

/** `tlsWait` keeps stood-in webhooks from answering for a while after their pods are Ready. */
export async function startSandbox(folder: string, controllers: readonly string[], tlsWait = "0s"): Promise<Target> {
  needSandbox(controllers);
  run(SANDBOX, "up", folder);
  const log = join(folder, "log", "images.log");
  const output = openSync(log, "a");
  // It ends by itself once the sandbox is gone.
  const images = spawn(
    SANDBOX,
    ["run", folder, process.execPath, join(ROOT, "test/sandbox/images.js"), folder, BUILT, tlsWait],
    { detached: true, stdio: ["ignore", output, output] },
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

export function hasDocker(): boolean {
  return succeeds("docker", "info");
}

/** The kubeconfig is a file of its own, so the user's current context is left as it is. */
export async function startKind(kubeconfig: string): Promise<Target> {
  await needKind();
  if (!succeeds("kind", "export", "kubeconfig", "--name", KIND_NAME, "--kubeconfig", kubeconfig)) {
    run("kind", "create", "cluster", "--name", KIND_NAME, "--kubeconfig", kubeconfig, "--wait", "120s");
  }
  return { kubeconfig, prefix: [] };
}

export function stopKind(kubeconfig: string): void {
  if (existsSync(kubeconfig)) run("kind", "delete", "cluster", "--name", KIND_NAME, "--kubeconfig", kubeconfig);
}
