import { execFileSync, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import type { Target } from "./clusters";
import { KIND_NODE } from "./releases";
import { run, succeeds } from "./shell";
import { needKind } from "./tools";

const NAME = "pulumi-kubeflow";

/** What upstream asks of the kernel for the whole platform. Below it, pods crash with "too many open files". */
const INOTIFY = { max_user_instances: 2280, max_user_watches: 1255360 };

/** Throws if Docker's engine is installed and does not answer, because the sandbox's packages conflict with Docker's. */
export function hasDocker(): boolean {
  const { status, stderr } = spawnSync("docker", ["info"], { encoding: "utf8" });
  if (status === 0 || !succeeds("dockerd", "--version")) return status === 0;
  throw new Error(`Docker is installed and does not answer. Start it, or pass --kubeconfig.\n${stderr ?? ""}`.trim());
}

/** What the whole platform needs. Its pods request three cores before their sidecars, and upstream measures 12 GiB in use. */
const NEEDED = { cores: 8, gibibytes: 16 };

/** What `docker info` says of the machine on which containers run, which may be a virtual one. */
export interface Machine {
  NCPU: number;
  MemTotal: number;
  Architecture: string;
}

export function refuseSmallMachine({ NCPU, MemTotal, Architecture }: Machine): void {
  const gibibytes = MemTotal / 2 ** 30;
  const problems = [
    !(NCPU >= NEEDED.cores) && `Docker has ${NCPU} cores. Give it ${NEEDED.cores}.`,
    // The kernel keeps up to a gibibyte of what a machine is given for itself.
    !(gibibytes >= NEEDED.gibibytes - 1) && `Docker has ${gibibytes.toFixed(1)} GiB. Give it ${NEEDED.gibibytes}.`,
    Architecture !== "x86_64" && `Docker runs on ${Architecture}, and some of the images are only for x86_64.`,
  ].filter(Boolean);
  if (problems.length === 0) return;
  const alternative = "`npm start` by itself installs a smaller stack, and `--kubeconfig` uses another cluster.";
  throw new Error(["This machine cannot run the whole platform:", ...problems, alternative].join("\n  "));
}

export function checkMachine(): void {
  refuseSmallMachine(JSON.parse(execFileSync("docker", ["info", "--format", "{{json .}}"], { encoding: "utf8" })));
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

/** An interrupted create leaves a cluster and no kubeconfig, and so does a reboot, so kind itself is asked. */
export function stopKind(kubeconfig: string, hasSandbox: boolean): void {
  if (!succeeds("kind", "version") && !existsSync(kubeconfig)) return;
  const { status, stdout, stderr, error } = spawnSync("kind", ["get", "clusters"], { encoding: "utf8" });
  // A sandbox runs only where Docker does not answer, so then there is no cluster of kind's that this run knows of.
  if (status !== 0 && hasSandbox) return;
  if (status !== 0)
    throw new Error(`kind could not list its clusters. Start Docker, and run this again.\n${error?.message ?? stderr}`);
  if (stdout.split("\n").includes(NAME)) run("kind", "delete", "cluster", "--name", NAME, "--kubeconfig", kubeconfig);
}
