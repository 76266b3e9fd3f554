import { chmodSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../stacks/local/shell";
import { BUILT } from "../rig/programs";
import { run, succeed, writeFiles } from "./run";

/** Makes the lab's project one in another language, with nothing of Node's in it, and adds this repository to it. */
export async function addPackage(lab, name) {
  for (const file of ["node_modules", "package.json", "index.js"]) rmSync(join(lab.project, file), { force: true });
  const bin = join(lab.folder, "hosts");
  for (const language of ["nodejs", "python", "yaml"]) {
    const program = `pulumi-language-${language}`;
    const host = language === "nodejs" ? language : join(BUILT, program);
    writeFiles(bin, { [program]: `#!/bin/sh\nexec node '${join(__dirname, "language-host.js")}' '${host}' "$@"\n` });
    chmodSync(join(bin, program), 0o755);
  }
  lab.env.PATH = `${bin}:${process.env.PATH}`;
  const runtime = name === "python" ? { name, options: { virtualenv: "venv" } } : name;
  // A current host of Python would add the second line itself.
  const requirements = "pulumi==3.248.0\n./sdks/kubeflow\n";
  writeFiles(lab.project, { "Pulumi.yaml": { name: "kubeflow", runtime }, "requirements.txt": requirements });
  // pip cannot reach its index from inside the sandbox.
  await succeed(run(["pulumi", "package", "add", ROOT], { cwd: lab.project, env: lab.env }));
}
