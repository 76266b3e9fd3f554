// What a world's result depends on.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { suppliedFolder } from "../../../stacks/local/supplied";
import { hashOf } from "../../support/kept-mirror";
import { suppliedPrograms } from "../../support/supplied";
import type { World } from "../worlds";

/** No cluster test runs or reads these, unless its world's `reads` says so. Any other file counts, so a new one is never missed. */
const UNREAD = [
  /^(docs|\.ci|\.github)\/|^[^/]+\.md$/,
  /^test\/(bench|golden|lint|cluster|rig\/runner)\//,
  /^test\/.*\.test\.ts$/,
  // Each world counts its own entry, below.
  /^test\/rig\/worlds\.ts$/,
];

const mirrorHashes: Record<string, string> = {};

function filesOf(root: string, name: string, { reads = [] }: World) {
  const listed = execFileSync("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], { cwd: root });
  const isOwn = (file) => [`test/cluster/${name}`, ...reads].some((path) => `${file}/`.startsWith(`${path}/`));
  return String(listed)
    .split("\0")
    .filter((file) => file && existsSync(join(root, file)))
    .filter((file) => isOwn(file) || !UNREAD.some((pattern) => pattern.test(file)))
    .sort();
}

function stampOf(file: string) {
  const stats = statSync(file, { throwIfNoEntry: false });
  return [stats?.size, stats?.mtimeMs];
}

/** Pods see the whole folder, so a program that no world lists may still take an image's place. */
function programsOf({ supplied, optional = [] }: World) {
  const names = supplied ? suppliedPrograms() : optional.filter((name) => suppliedPrograms().includes(name));
  return names.map((name) => [name, stampOf(join(suppliedFolder()!, name))]);
}

/** What a run has beside its source. Tests are skipped without a mirror, or without the releases' commits. */
function circumstances(root: string) {
  const mirror = process.env.KUBEFLOW_MIRROR;
  return {
    node: parseInt(process.versions.node),
    sdk: process.env.KUBEFLOW_TEST_SDK,
    mirror: mirror && (mirrorHashes[mirror] ??= hashOf(mirror, "")),
    isShallow: String(execFileSync("git", ["rev-parse", "--is-shallow-repository"], { cwd: root })),
  };
}

/** A hash of a world's source as it is on disk, committed or not, and of what it runs on. */
export function sourceOf(root: string, name: string, world: World) {
  const { minutes: _minutes, inCi: _inCi, ...entry } = world;
  const hash = createHash("sha256").update(JSON.stringify([entry, programsOf(world), circumstances(root)]));
  for (const file of filesOf(root, name, world)) hash.update(`\0${file}\0`).update(readFileSync(join(root, file)));
  return hash.digest("hex").slice(0, 20);
}
