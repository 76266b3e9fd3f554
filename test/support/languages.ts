import { chmodSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { CACHE } from "../../stacks/local/shell";
import { build, BUILT } from "../../stacks/local/tools";
import { run, succeed, writeFiles } from "./run";

const PYTHON = join(CACHE, "sandbox", "python");

/** Call it before a sandbox starts, since it may compile. */
export async function needLanguages() {
  build(["pulumi-language-python", "pulumi-language-yaml"]);
  if (existsSync(join(PYTHON, "ready"))) return;
  await succeed(run(["python3", "-m", "venv", "--clear", PYTHON]));
  await succeed(run([join(PYTHON, "bin/pip"), "install", "--quiet", "pulumi==3.248.0", "parver"]));
  writeFiles(PYTHON, { ready: "" });
}

/** Makes the lab's project one in another language, with nothing of Node's in it. */
export function useLanguage(lab, runtime) {
  for (const file of ["node_modules", "package.json", "index.js"]) rmSync(join(lab.project, file), { force: true });
  const bin = join(lab.folder, "hosts");
  for (const language of ["nodejs", "python", "yaml"]) {
    const name = `pulumi-language-${language}`;
    const host = language === "nodejs" ? language : join(BUILT, name);
    writeFiles(bin, { [name]: `#!/bin/sh\nexec node '${join(__dirname, "language-host.js")}' '${host}' "$@"\n` });
    chmodSync(join(bin, name), 0o755);
  }
  lab.env.PATH = [bin, join(PYTHON, "bin"), process.env.PATH].join(":");
  // A current host would have installed the SDK from here.
  lab.env.PYTHONPATH = join(lab.project, "sdks/kubeflow");
  writeFiles(lab.project, { "Pulumi.yaml": { name: "kubeflow", runtime } });
}
