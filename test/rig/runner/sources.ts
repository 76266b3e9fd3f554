// What a world's result depends on.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { suppliedFolder } from "../../../stacks/local/supplied";
import type { World } from "../worlds";

/** No cluster test runs or reads these, unless its world's `reads` says so. Any other file counts, so a new one is never missed. */
const UNREAD = [
  /^(docs|\.ci|\.github)\/|^[^/]+\.md$/,
  /^test\/(bench|golden|lint|cluster|rig\/runner)\//,
  /^test\/.*\.test\.ts$/,
  // Each world counts its own entry, below.
  /^test\/rig\/worlds\.ts$/,
];

function filesOf(root: string, name: string, { reads = [] }: World) {
  const listed = execFileSync("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], { cwd: root });
  const isOwn = (file) => [`test/cluster/${name}`, ...reads].some((path) => `${file}/`.startsWith(`${path}/`));
  return String(listed)
    .split("\0")
    .filter((file) => file && existsSync(join(root, file)))
    .filter((file) => isOwn(file) || !UNREAD.some((pattern) => pattern.test(file)))
    .sort();
}

function stampOf(program: string) {
  const folder = suppliedFolder();
  const stats = folder ? statSync(join(folder, program), { throwIfNoEntry: false }) : undefined;
  return [program, stats?.size, stats?.mtimeMs];
}

/** A hash of a world's source as it is on disk, committed or not, and of the programs that are supplied to it. */
export function sourceOf(root: string, name: string, world: World) {
  const { minutes: _minutes, inCi: _inCi, ...entry } = world;
  const programs = [...(world.supplied ?? []), ...(world.optional ?? [])].map(stampOf);
  const hash = createHash("sha256").update(JSON.stringify([entry, programs]));
  for (const file of filesOf(root, name, world)) hash.update(`\0${file}\0`).update(readFileSync(join(root, file)));
  return hash.digest("hex").slice(0, 20);
}
