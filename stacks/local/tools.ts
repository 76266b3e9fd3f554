import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { coerce, gte } from "semver";
import { extract } from "tar";
import { EnvHttpProxyAgent, fetch } from "undici";
import { addToPath, CACHE, ROOT, run, say, succeeds } from "./shell";

const RELEASES = join(CACHE, "tools");
export const BUILT = join(CACHE, "sandbox", "bin");
const CONDA = join(CACHE, "sandbox", "k8s");
const PULUMI = "3.248.0";
const { platform } = process;
const arch = process.arch === "x64" ? "amd64" : process.arch;

for (const folder of [
  join(CONDA, "bin"),
  ...["kustomize", "actionlint"].map((name) => join(CACHE, "sandbox", name, "bin")),
  RELEASES,
])
  addToPath(folder);

async function get(url: string): Promise<Buffer> {
  const response = await fetch(url, { dispatcher: new EnvHttpProxyAgent() });
  if (!response.ok) throw new Error(`${url}: HTTP ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}

/** Installs a maker's own release, checked against the sums that they publish beside it. */
async function download(name: string, url: string, sums: string, strip = 0): Promise<void> {
  say(`Downloading ${name}`);
  const content = await get(url);
  if (!(await get(sums)).toString().includes(createHash("sha256").update(content).digest("hex"))) {
    throw new Error(`${url} does not match its published checksum.`);
  }
  mkdirSync(RELEASES, { recursive: true });
  const file = join(RELEASES, `.${basename(url)}`);
  writeFileSync(file, content, { mode: 0o755 });
  if (!url.endsWith(".tar.gz")) return renameSync(file, join(RELEASES, name));
  extract({ file, cwd: RELEASES, strip, sync: true });
  rmSync(file);
}

/** A machine that is given a mirror of upstream is taken to have no way to GitHub. */
function isOffline(): boolean {
  return Boolean(process.env.KUBEFLOW_MIRROR);
}

function fromCondaForge(prefix: string, ...packages: string[]): void {
  if (!succeeds("micromamba", "--version"))
    throw new Error(`Install ${packages.join(", ")}, or micromamba to have them fetched from conda-forge.`);
  say(`Installing ${packages.join(", ")} from conda-forge`);
  run("micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge", ...packages);
}

export async function needKustomize(): Promise<void> {
  if (succeeds("kustomize", "version")) return;
  if (isOffline() && succeeds("micromamba", "--version"))
    return fromCondaForge(join(CACHE, "sandbox", "kustomize"), "kustomize=5.8.1");
  const base = "https://github.com/kubernetes-sigs/kustomize/releases/download/kustomize%2Fv5.8.1";
  await download("kustomize", `${base}/kustomize_v5.8.1_${platform}_${arch}.tar.gz`, `${base}/checksums.txt`);
}

export async function needActionlint(): Promise<void> {
  if (succeeds("actionlint", "--version")) return;
  if (isOffline() && succeeds("micromamba", "--version"))
    return fromCondaForge(join(CACHE, "sandbox", "actionlint"), "actionlint");
  const base = "https://github.com/rhysd/actionlint/releases/download/v1.7.7/actionlint_1.7.7";
  await download("actionlint", `${base}_${platform}_${arch}.tar.gz`, `${base}_checksums.txt`);
}

export async function needKind(): Promise<void> {
  const [kind, kubectl] = [
    `https://github.com/kubernetes-sigs/kind/releases/download/v0.30.0/kind-${platform}-${arch}`,
    `https://dl.k8s.io/release/v1.34.3/bin/${platform}/${arch}/kubectl`,
  ];
  if (!succeeds("kind", "version")) await download("kind", kind, `${kind}.sha256sum`);
  if (!succeeds("kubectl", "version", "--client")) await download("kubectl", kubectl, `${kubectl}.sha256`);
}

/** Builds programs from their Go modules. What has been built before is kept. */
export function build(...names: string[]): void {
  const missing = names.filter((name) => !existsSync(join(BUILT, name)));
  if (missing.length === 0) return;
  if (!succeeds("go", "version")) throw new Error(`Building ${missing.join(", ")} needs Go 1.26: https://go.dev/dl/`);
  say(`Building ${missing.join(", ")}. This happens once, and takes up to half an hour.`);
  run(join(ROOT, "test/sandbox/tools.sh"), BUILT, ...missing);
}

export async function needPulumi(): Promise<void> {
  process.env.PULUMI_SKIP_UPDATE_CHECK = "true";
  const present = coerce(spawnSync("pulumi", ["version"], { encoding: "utf8" }).stdout);
  const isUsable = present !== null && gte(present, PULUMI);
  if (!isUsable && (isOffline() || existsSync(join(BUILT, "pulumi-resource-kubernetes")))) {
    build("pulumi", "pulumi-language-nodejs", "pulumi-resource-kubernetes");
    process.env.PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION = "true";
    return addToPath(BUILT);
  }
  if (!isUsable) {
    const base = `https://github.com/pulumi/pulumi/releases/download/v${PULUMI}`;
    await download(
      "pulumi",
      `${base}/pulumi-v${PULUMI}-${platform}-${process.arch}.tar.gz`,
      `${base}/pulumi-${PULUMI}-checksums.txt`,
      1,
    );
  }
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
  procps: "/usr/bin/pgrep",
};

/** `controllers` are the real programs to run. Any other image is stood in for. */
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
    run("apt-get", "install", "-y", "-qq", "--no-install-recommends", ...missing);
  }
  if (!existsSync(join(CONDA, "bin", "kubelet"))) fromCondaForge(CONDA, "kustomize=5.8.1", "kubernetes=1.34.3", "etcd");
  build("stand-in", ...controllers);
}
