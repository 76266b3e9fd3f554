import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { farewell } from "../../stacks/local/farewell";
import { refuseLowLimits, refuseSmallMachine } from "../../stacks/local/kind";
import { releasesFor } from "../../stacks/local/releases";
import { ROOT } from "../../stacks/local/shell";
import { stateFolderOf } from "../../stacks/local/state-folder";
import { actionlintFor } from "../rig/programs";
import { fakeCluster } from "../support/fake-cluster";
import { namespace } from "../support/objects";
import { fileOf, folderOf, run } from "../support/run";

test.each([
  [
    "win32",
    "x64",
    "kustomize_v5.8.1_windows_amd64.zip kind-windows-amd64 kubectl.exe pulumi-v3.280.0-windows-x64.zip actionlint_1.7.7_windows_amd64.zip",
  ],
  [
    "darwin",
    "arm64",
    "kustomize_v5.8.1_darwin_arm64.tar.gz kind-darwin-arm64 kubectl pulumi-v3.280.0-darwin-arm64.tar.gz actionlint_1.7.7_darwin_arm64.tar.gz",
  ],
])("the downloads for %s on %s have their makers' names", (platform, cpu, files) =>
  expect(
    [...Object.values(releasesFor(platform, cpu)), actionlintFor(platform, cpu)].map(({ url }) =>
      url.split("/").at(-1),
    ),
  ).toEqual(files.split(" ")),
);

test("low inotify limits are refused with the command that raises them", () => {
  expect(() => refuseLowLimits([2280, 1255360])).not.toThrow();
  expect(() => refuseLowLimits([128, 2_000_000])).toThrow(/sudo sysctl fs.inotify.max_user_instances=2280\n/);
  expect(() => refuseLowLimits([])).toThrow("max_user_instances=2280 fs.inotify.max_user_watches=1255360");
});

test("a machine that cannot run the whole platform is refused with each reason", () => {
  expect(() => refuseSmallMachine({ NCPU: 8, MemTotal: 15.6 * 2 ** 30, Architecture: "x86_64" })).not.toThrow();
  expect(() => refuseSmallMachine({ NCPU: 2, MemTotal: 8 * 2 ** 30, Architecture: "aarch64" })).toThrow(
    /2 cores. Give it 8.\n.*8.0 GiB. Give it 16.\n.*aarch64/,
  );
});

test.each([
  ["echo pulumi-kubeflow", 0, /deleted[^]*is gone/],
  ["echo another", 0, /^==> The local cluster is gone/],
  ["exit 1", 1, /^kind could not list its clusters/],
])("with no kubeconfig left, `npm stop` asks kind, which may %s", async (answer, status, output) => {
  const bin = folderOf({ kind: `#!/bin/sh\ncase $1 in get) ${answer} ;; delete) echo deleted ;; esac\n` });
  chmodSync(join(bin, "kind"), 0o755);
  const env = { PATH: `${bin}:${process.env.PATH}`, KUBEFLOW_LOCAL: folderOf(), XDG_CACHE_HOME: folderOf() };
  const script = [process.execPath, "--import", "tsx", "stacks/local/start.ts", "--stop"];
  expect(await run(script, { cwd: ROOT, env })).toMatchObject({ status, output: expect.stringMatching(output) });
});

test("an install that failed offers no login", () => {
  const commands = { run: "run", forward: "forward", verify: "verify", remove: "remove" };
  expect(farewell("all-in-one", true, "ada@example.com", commands)).toMatch(
    /localhost:8080\n.*ada@example.com\n.*output password/,
  );
  expect(farewell("all-in-one", false, "ada@example.com", commands)).not.toContain("ada@example.com");
});

test("state is kept by the cluster, and an earlier release's folder goes only to the cluster that it records", () => {
  const state = ".pulumi/stacks/kubeflow/trainer.json";
  const root = folderOf({ [`by-path/${state}`]: { uid: "east-2" } });
  const folderFor = (name) =>
    stateFolderOf(root, new Map(["kube-system", "kubeflow"].map((each, at) => [each, `${name}-${at + 1}`])));
  expect([folderFor("west"), folderFor("east")].map((folder) => [folder, existsSync(join(folder, state))])).toEqual([
    [join(root, "west-1"), false],
    [join(root, "east-1"), true],
  ]);
});

test("a cluster's state is not used once its kubeconfig leads to another cluster, or to none", async () => {
  const cluster = await fakeCluster({ ...namespace("kube-system"), metadata: { name: "kube-system", uid: "east" } });
  const script = [process.execPath, "--import", "tsx", "stacks/local/same-cluster.ts", fileOf(cluster.kubeconfig)];
  const check = (expected) => run([...script, expected], { cwd: ROOT });
  expect(await check("east")).toMatchObject({ status: 0, output: "" });
  expect(await check("west")).toMatchObject({ status: 1, stderr: expect.stringContaining("leads to another cluster") });
  cluster.stop();
  expect(await check("east")).toMatchObject({ status: 1, stderr: expect.stringContaining("ECONNREFUSED") });
});

test("where Docker's engine is installed and stopped, `npm start` shows Docker's error and installs nothing", async () => {
  const bin = folderOf({ docker: "#!/bin/sh\necho Cannot connect >&2; exit 1\n", dockerd: "#!/bin/sh\n" });
  for (const name of ["docker", "dockerd"]) chmodSync(join(bin, name), 0o755);
  // With no other program on the path, a run that went on could install nothing either.
  const env = { PATH: bin, KUBEFLOW_LOCAL: folderOf(), XDG_CACHE_HOME: folderOf() };
  const result = await run([process.execPath, "--import", "tsx", "stacks/local/start.ts"], { cwd: ROOT, env });
  expect(result).toMatchObject({ status: 1, stderr: expect.stringMatching(/^Docker is installed.*\nCannot connect/) });
});
