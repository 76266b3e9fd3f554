import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../stacks/local/shell";
import { folderOf, run, succeed } from "./run";

export const [FIRST_RELEASE, SECOND_RELEASE, LAST_RELEASE] = ["edd2351", "ef5fa17", "9007f97"];

/** False in a shallow clone. */
export async function isInHistory(commit) {
  return (await run(["git", "cat-file", "-e", `${commit}^{commit}`], { cwd: ROOT })).status === 0;
}

/** Builds a release of the library from git's history, and returns its folder. */
export async function buildRelease(commit) {
  const folder = folderOf();
  await succeed(run(["git", "archive", `--output=${folder}/source.tar`, commit], { cwd: ROOT }));
  await succeed(run(["tar", "-xf", "source.tar"], { cwd: folder }));
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
  await succeed(run(["npm", "run", "build"], { cwd: folder }));
  return folder;
}
