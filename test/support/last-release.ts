import { cpSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { CACHE, ROOT } from "../../stacks/local/shell";
import { folderOf, run, succeed } from "./run";

export const [FIRST_RELEASE, SECOND_RELEASE, LAST_RELEASE] = ["edd2351", "ef5fa17", "9007f97"];

const BUILDS = join(CACHE, "library-releases");
const linkDependencies = (folder) => symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));

/** False in a shallow clone. */
export async function isInHistory(commit) {
  return (await run(["git", "cat-file", "-e", `${commit}^{commit}`], { cwd: ROOT })).status === 0;
}

/** The build appears in the cache by one rename, so no process sees a part of it. Of two that race, the first stays. */
async function addToCache(commit, cached) {
  mkdirSync(BUILDS, { recursive: true });
  const folder = mkdtempSync(`${cached}-building-`);
  try {
    await succeed(run(["git", "archive", `--output=${folder}/source.tar`, commit, ":!test"], { cwd: ROOT }));
    await succeed(run(["tar", "-xf", "source.tar"], { cwd: folder }));
    linkDependencies(folder);
    await succeed(run(["npm", "run", "build"], { cwd: folder }));
    for (const file of ["source.tar", "node_modules"]) rmSync(join(folder, file));
    renameSync(folder, cached);
  } catch (error) {
    if (!existsSync(cached)) throw error;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/**
 * A folder with a release of the library, which is built from git's history once and kept in the user's cache.
 * It is a copy, because a release must load the same Pulumi SDK as the program of the checkout that asks for it.
 */
export async function buildRelease(commit) {
  const cached = join(BUILDS, commit);
  if (!existsSync(cached)) await addToCache(commit, cached);
  const folder = folderOf();
  cpSync(cached, folder, { recursive: true });
  linkDependencies(folder);
  return folder;
}
