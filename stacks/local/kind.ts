import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import type { Target } from "./clusters";
import { KIND_NODE } from "./releases";
import { run, succeeds } from "./shell";
import { needKind } from "./tools";

const NAME = "pulumi-kubeflow";

/** What upstream asks of the kernel for the whole platform. Below it, pods crash with "too many open files". */
const INOTIFY = { max_user_instances: 2280, max_user_watches: 1255360 };

export function hasDocker(): boolean {
  return succeeds("docker", "info");
}

/** `limits` are the kernel's values, in the order of `INOTIFY`. */
export function refuseLowLimits(limits: readonly number[]): void {
  const low = Object.entries(INOTIFY).filter(([, needed], at) => !(limits[at] >= needed));
  if (low.length === 0) return;
  const settings = low.map(([name, needed]) => `fs.inotify.${name}=${needed}`).join(" ");
  throw new Error(
    [
      "The kernel that runs Docker allows too few inotify instances or watches for the whole platform. Raise them:",
      `  On Linux:            sudo sysctl ${settings}`,
      `  With Docker Desktop: docker run --rm --privileged --entrypoint sysctl ${KIND_NODE} ${settings}`,
    ].join("\n"),
  );
}

/** The kubeconfig is a file of its own, so the user's current context is left as it is. */
export async function startKind(kubeconfig: string, isWholePlatform: boolean): Promise<Target> {
  await needKind();
  if (isWholePlatform) {
    // Read in a container, because Docker may run in a virtual machine with a kernel of its own.
    const files = Object.keys(INOTIFY).map((name) => `/proc/sys/fs/inotify/${name}`);
    const text = execFileSync("docker", ["run", "--rm", "--entrypoint", "cat", KIND_NODE, ...files], {
      encoding: "utf8",
    });
    refuseLowLimits(text.split("\n").map(Number));
  }
  const cluster = ["--name", NAME, "--kubeconfig", kubeconfig];
  if (!succeeds("kind", "export", "kubeconfig", ...cluster))
    run("kind", "create", "cluster", ...cluster, "--image", KIND_NODE, "--wait", "120s");
  return { kubeconfig, prefix: [] };
}

export function stopKind(kubeconfig: string): void {
  if (existsSync(kubeconfig)) run("kind", "delete", "cluster", "--name", NAME, "--kubeconfig", kubeconfig);
}
