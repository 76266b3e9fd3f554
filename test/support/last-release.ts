import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../stacks/local/shell";
import { folderOf, run, succeed } from "./run";

export const LAST_RELEASE = "edd2351";

/** Builds the last release from git's history, and returns its folder. */
export async function buildLastRelease() {
  const folder = folderOf();
  await succeed(run(["git", "archive", `--output=${folder}/source.tar`, LAST_RELEASE], { cwd: ROOT }));
  await succeed(run(["tar", "-xf", "source.tar"], { cwd: folder }));
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
  await succeed(run(["npm", "run", "build"], { cwd: folder }));
  return folder;
}
