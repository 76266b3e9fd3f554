import { rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ROOT } from "../../../stacks/local/shell";
import { Lab } from "../../support/lab";
import { core, namespace } from "../../support/objects";
import { folderOf, run, succeed, writeFiles } from "../../support/run";

let lab: Lab;
beforeAll(async () => {
  lab = await Lab.start([]);
});
afterAll(() => lab?.stop());

async function packed() {
  const folder = folderOf();
  const { stdout } = await succeed(run(["npm", "pack", "--silent", "--pack-destination", folder], { cwd: ROOT }));
  return join(folder, stdout.trim().split("\n").at(-1)!);
}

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
    const here = { cwd: lab.project };
    for (const old of ["node_modules", "package-lock.json"])
      rmSync(join(lab.project, old), { recursive: true, force: true });
    writeFiles(lab.project, { "package.json": { name: "user" } });
    const versions = ["@pulumi/pulumi@3.248.0", "@pulumi/kubernetes@4.25.0", "typescript@5"];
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
      await succeed(
        run(["npx", "--no", "--", "tsc", "--strict", "--module", "node16", "--skipLibCheck", "index.ts"], here),
      );
      rmSync(join(lab.project, "index.ts"));
      await lab.up();
      expect((await lab.get(`configmap settings -n ${name}`)).metadata.labels).toEqual({ marked: "yes" });
      expect((await lab.outputs()).namespaces).toEqual([name]);
    }
  },
);
