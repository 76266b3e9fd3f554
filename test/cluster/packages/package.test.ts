import { copyFileSync, readFileSync, rmSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { OLDEST_PULUMI } from "../../../stacks/local/releases";
import { ROOT } from "../../../stacks/local/shell";
import { labIn } from "../../rig/world";
import { core, namespace } from "../../support/objects";
import { folderOf, run, succeed, writeFiles } from "../../support/run";

const [PACK, INSTALL] = readFileSync(join(ROOT, "docs/getting-started/your-cluster.md"), "utf8").match(
  /^npm (pack|install) \S+/gm,
)!;
const lab = labIn("packages");

/** The working tree as a repository of its own, so that uncommitted changes are what is tested. */
async function gitUrl() {
  const folder = folderOf();
  const git = (...args) =>
    succeed(
      run(
        [
          "git",
          "-c",
          "user.name=test",
          "-c",
          "user.email=test@example.com",
          `--git-dir=${folder}`,
          `--work-tree=${ROOT}`,
          ...args,
        ],
        { cwd: ROOT },
      ),
    );
  await succeed(run(["git", "init", "--bare", folder]));
  await git("add", "package.json", "package-lock.json", "tsconfig.json", "src", "stacks", "docs", ".gitignore");
  await git("commit", "-m", "files");
  return `git+file://${folder}`;
}

/** Runs the manual's first line on a fresh clone, and returns the archive's folder. */
let packing;
const pack = async () => {
  const cwd = folderOf();
  await succeed(run(["git", "clone", (await gitUrl()).replace("git+", ""), "pulumi-kubeflow"], { cwd }));
  await succeed(run(["sh", "-c", PACK.replace("PATH_OF_CLONE", "./pulumi-kubeflow")], { cwd }));
  return cwd;
};
const packed = async () => join(await (packing ??= pack()), INSTALL.split(" ").at(-1)!);

test.each(["npm@10", "npm@12", "pnpm@10"])("the manual's lines install the package with %s", async (manager) => {
  const cwd = folderOf({ "package.json": { name: "user" } });
  copyFileSync(await packed(), join(cwd, INSTALL.split(" ").at(-1)!));
  await succeed(run(["sh", "-c", INSTALL.replace(/^npm/, `npx --yes ${manager}`)], { cwd }));
  const script = 'console.log(typeof require("pulumi-kubeflow").Kubeflow)';
  expect((await succeed(run([process.execPath, "-e", script], { cwd }))).stdout).toBe("function\n");
});

const program = (name) => `
  import * as k8s from "@pulumi/kubernetes";
  import { Overlay } from "pulumi-kubeflow";
  const provider = new k8s.Provider("cluster");
  const objects = ${JSON.stringify([namespace(name), core("ConfigMap", `${name}/settings`)])};
  const mark = ({ props, opts, custom }: any) => (custom && props.kind ? { props: { ...props, metadata: { ...props.metadata, labels: { marked: "yes" } } }, opts } : undefined);
  export const namespaces: readonly string[] = new Overlay("${name}", { objects, protectData: false }, { provider, transforms: [mark] }).provides.namespaces;`;

test.each([
  ["npm pack", packed],
  ["a git URL", gitUrl],
])(
  "installed from %s, it type-checks and runs from CommonJS and ESM, and so does its command",
  async (label, source) => {
    await lab.from();
    const here = { cwd: lab.project };
    unlinkSync(join(lab.project, "node_modules"));
    writeFiles(lab.project, { "package.json": { name: "user" } });
    const versions = [
      `@pulumi/pulumi@${process.env.KUBEFLOW_TEST_SDK ?? OLDEST_PULUMI}`,
      "@pulumi/kubernetes@4.25.0",
      "typescript@5",
    ];
    await succeed(run(["npm", "install", "--prefer-offline", await source(), ...versions], here));
    expect(
      (
        await succeed(
          run(
            ["npx", "--no", "--", "pulumi-kubeflow", "plan", "--config", join(ROOT, "stacks/Pulumi.trainer.yaml")],
            here,
          ),
        )
      ).stdout,
    ).toContain("ClusterTrainingRuntime/torch-distributed");
    for (const type of ["commonjs", "module"]) {
      const name = `${label.split(" ")[0]}-${type}`;
      writeFiles(lab.project, { "package.json": { name: "user", type, main: "index.js" }, "index.ts": program(name) });
      await succeed(run(["npx", "--no", "--", "tsc", "--strict", "--module", "node16", "index.ts"], here));
      rmSync(join(lab.project, "index.ts"));
      await lab.up();
      expect((await lab.get(`configmap settings -n ${name}`)).metadata.labels).toEqual({ marked: "yes" });
      expect((await lab.outputs()).namespaces).toEqual([name]);
    }
  },
);
