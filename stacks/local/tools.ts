import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, cpSync, existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { coerce, gte } from "semver";
import { extract } from "tar";
import { EnvHttpProxyAgent, fetch } from "undici";
import { minutesToBuild } from "./programs";
import { OLDEST_PULUMI, PULUMI, type Release, releasesFor } from "./releases";
import { addToPath, CACHE, ROOT, run, runWith, say, succeeds } from "./shell";

const RELEASES = join(CACHE, "tools");
export const BUILT = join(CACHE, "sandbox", "bin");
const CONDA = condaFolder("k8s");
const { platform } = process;
const PUBLISHED = releasesFor(platform, process.arch);
const IN_EVERY_SANDBOX = ["stand-in", "etcd", "coredns"];
const PULUMI_PROGRAMS = ["pulumi", "pulumi-language-nodejs", "pulumi-resource-kubernetes"];
/** What the SeaweedFS of `tools.sh` calls itself. */
const WEED_VERSION = "4.53";
const LAUNCHER = "pulumi-resource-pulumi-nodejs";

for (const folder of [join(CONDA, "bin"), join(condaFolder("kustomize"), "bin"), RELEASES]) addToPath(folder);

async function get(url: string): Promise<Buffer> {
  const response = await fetch(url, { dispatcher: new EnvHttpProxyAgent() });
  if (!response.ok) throw new Error(`${url}: HTTP ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}

/** Installs a maker's own release, checked against the sums that they publish beside it. */
async function download(name: string, { url, sums }: Release, strip = 0): Promise<void> {
  say(`Downloading ${name}`);
  const content = await get(url);
  if (!(await get(sums)).toString().includes(createHash("sha256").update(content).digest("hex"))) {
    throw new Error(`${url} does not match its published checksum.`);
  }
  mkdirSync(RELEASES, { recursive: true });
  const file = join(RELEASES, `.${basename(url)}`);
  writeFileSync(file, content, { mode: 0o755 });
  // The tar that comes with Windows reads zip files too.
  if (url.endsWith(".zip")) run("tar", "-xf", file, "-C", RELEASES, `--strip-components=${strip}`);
  else if (url.endsWith(".tar.gz")) extract({ file, cwd: RELEASES, strip, sync: true });
  else return renameSync(file, join(RELEASES, platform === "win32" ? `${name}.exe` : name));
  rmSync(file);
}

/** A machine that is given a mirror of upstream is taken to have no way to GitHub. */
function isOffline(): boolean {
  return Boolean(process.env.KUBEFLOW_MIRROR);
}

/** Where packages from conda-forge go. */
export function condaFolder(name: string): string {
  return join(CACHE, "sandbox", name);
}

export function fromCondaForge(prefix: string, ...packages: string[]): void {
  if (!succeeds("micromamba", "--version"))
    throw new Error(`Install ${packages.join(", ")}, or micromamba to have them fetched from conda-forge.`);
  say(`Installing ${packages.join(", ")} from conda-forge`);
  run("micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge", ...packages);
}

/** Gets a tool from its maker, or else as the package `conda` on a machine that cannot reach them. */
export async function fetchTool(name: string, release: Release, conda: string): Promise<void> {
  if (isOffline() && succeeds("micromamba", "--version")) fromCondaForge(condaFolder(name), conda);
  else await download(name, release);
}

export async function needKustomize(): Promise<void> {
  if (!succeeds("kustomize", "version")) await fetchTool("kustomize", PUBLISHED.kustomize, "kustomize=5.8.1");
}

export async function needKind(): Promise<void> {
  if (!succeeds("kind", "version")) await download("kind", PUBLISHED.kind);
  if (!succeeds("kubectl", "version", "--client")) await download("kubectl", PUBLISHED.kubectl);
}

/** Whether the cache holds the program, and not one that an earlier recipe left under its name. */
function isBuilt(name: string): boolean {
  const file = join(BUILT, name);
  if (name !== "weed" || !existsSync(file)) return existsSync(file);
  return spawnSync(file, ["version"], { encoding: "utf8" }).stdout?.includes(` ${WEED_VERSION} `) === true;
}

function unbuilt(names: readonly string[]): string[] {
  return names.filter((name) => !isBuilt(name));
}

/** A script that builds programs by name, and the minutes of those that the sandbox's own does not know. */
export interface Recipes {
  script: string;
  minutes?: Record<string, number>;
}

const SANDBOX_RECIPES: Recipes = { script: join(ROOT, "stacks/local/sandbox/tools.sh") };

/** Builds programs from their Go modules, or installs them. What is there already is kept. */
export function build(names: readonly string[], { script, minutes } = SANDBOX_RECIPES): void {
  const missing = unbuilt(names);
  if (missing.length === 0) return;
  if (!succeeds("go", "version")) throw new Error(`Building ${missing.join(", ")} needs Go 1.26: https://go.dev/dl/`);
  say(`Building ${missing.join(", ")}. This happens once, and takes about ${minutesToBuild(missing, minutes)} min.`);
  for (const name of missing) rmSync(join(BUILT, name), { force: true });
  runWith({ showsOutput: true }, [script, BUILT, ...missing]);
}

function hasPulumi(program = "pulumi", oldest = OLDEST_PULUMI): boolean {
  process.env.PULUMI_SKIP_UPDATE_CHECK = "true";
  const present = coerce(spawnSync(program, ["version"], { encoding: "utf8" }).stdout);
  return present !== null && gte(present, oldest);
}

function usesBuiltPulumi(): boolean {
  return !hasPulumi() && (isOffline() || existsSync(join(BUILT, "pulumi-resource-kubernetes")));
}

/** Minutes that the builds for a run will take. `controllers` are the sandbox's, if the run needs one. */
export function minutesOfBuilds(controllers: readonly string[] | undefined): number {
  return minutesToBuild(
    unbuilt([
      ...(usesBuiltPulumi() ? PULUMI_PROGRAMS : []),
      ...(controllers ? [...IN_EVERY_SANDBOX, ...controllers] : []),
    ]),
  );
}

export async function needPulumi(): Promise<void> {
  if (usesBuiltPulumi()) {
    if (!hasPulumi(join(BUILT, "pulumi"), PULUMI)) rmSync(join(BUILT, "pulumi"), { force: true });
    build(PULUMI_PROGRAMS);
    // A release of Pulumi has this launcher of dynamic providers beside its own program. The SDK ships the same script.
    cpSync(join(ROOT, "node_modules/@pulumi/pulumi", LAUNCHER), join(BUILT, LAUNCHER));
    chmodSync(join(BUILT, LAUNCHER), 0o755);
    process.env.PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION = "true";
    return addToPath(BUILT);
  }
  // On Windows the programs are one folder deeper in the archive.
  if (!hasPulumi()) await download("pulumi", PUBLISHED.pulumi, platform === "win32" ? 2 : 1);
  // Nothing inside the sandbox can download, so the plugin is fetched now.
  if (!isOffline()) run("pulumi", "plugin", "install", "resource", "kubernetes", "4.25.0");
}

const DEBIAN = {
  containerd: "/usr/bin/containerd",
  runc: "/usr/sbin/runc",
  "containernetworking-plugins": "/usr/lib/cni/bridge",
  iproute2: "/sbin/ip",
  iptables: "/usr/sbin/iptables",
  nftables: "/usr/sbin/nft",
  "busybox-static": "/bin/busybox",
  conntrack: "/usr/sbin/conntrack",
  openssl: "/usr/bin/openssl",
  curl: "/usr/bin/curl",
  procps: "/usr/bin/pgrep",
};

export function needSandbox(controllers: readonly string[]): void {
  if (platform !== "linux" || process.getuid?.() !== 0) {
    throw new Error(
      "There is no Docker engine for kind, and the sandbox needs Linux and root. Start Docker, or pass --kubeconfig.",
    );
  }
  const missing = Object.entries(DEBIAN)
    .filter(([, file]) => !existsSync(file))
    .map(([name]) => name);
  if (missing.length > 0) {
    say(`Installing ${missing.join(", ")} with apt`);
    run("apt-get", "update", "-qq");
    run("apt-get", "install", "-y", "-qq", "--no-install-recommends", "--no-remove", ...missing);
  }
  if (!existsSync(join(CONDA, "bin", "kubelet"))) fromCondaForge(CONDA, "kustomize=5.8.1", "kubernetes=1.34.3");
  build([...IN_EVERY_SANDBOX, ...controllers]);
}
