// Gets the programs that only tests and linters use.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { makersNames } from "../../stacks/local/releases";
import { addToPath, succeeds } from "../../stacks/local/shell";
import { build, condaFolder, fetchTool, fromCondaForge } from "../../stacks/local/tools";

export { BUILT } from "../../stacks/local/tools";

for (const name of ["actionlint", "helm"]) addToPath(join(condaFolder(name), "bin"));

/** Builds any program of `programs.sh` or of the sandbox's `tools.sh`. What is there already is kept. */
export function buildForTests(names: readonly string[]) {
  build(names, {
    script: join(__dirname, "programs.sh"),
    minutes: { "pulumi-language-yaml": 4, "cert-manager-acme": 2 },
  });
}

export function actionlintFor(platform: string, cpu: string) {
  const { os, arch, archive } = makersNames(platform, cpu);
  const release = "https://github.com/rhysd/actionlint/releases/download/v1.7.7/actionlint_1.7.7";
  return { url: `${release}_${os}_${arch}.${archive}`, sums: `${release}_checksums.txt` };
}

export async function needActionlint() {
  if (!succeeds("actionlint", "--version"))
    await fetchTool("actionlint", actionlintFor(process.platform, process.arch), "actionlint");
}

/** The linters of the programs that run in pods. */
export function needLinters() {
  const folder = condaFolder("linters");
  if (!existsSync(join(folder, "bin/selene")))
    fromCondaForge(folder, "mypy=2.3.0", "ruff=0.16.9", "selene=0.29.0", "shellcheck=0.11.0");
  addToPath(join(folder, "bin"));
}

/** Tests leave out what needs Helm if it cannot be had. */
export function findHelm() {
  if (!succeeds("helm", "version") && succeeds("micromamba", "--version"))
    fromCondaForge(condaFolder("helm"), "kubernetes-helm=4.2.0");
  return succeeds("helm", "version");
}
