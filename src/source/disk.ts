import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { rmSync, statSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join, posix, sep } from "node:path";
import { codeOf, KubeflowError, messageOf } from "../errors";

export function cacheFolder(): string {
  const { KUBEFLOW_CACHE, XDG_CACHE_HOME } = process.env;
  return KUBEFLOW_CACHE || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "pulumi-kubeflow");
}

export function readIfPresent(file: string): Buffer | undefined {
  try {
    return readFileSync(file);
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "EISDIR"].includes(codeOf(error))) return undefined;
    throw error;
  }
}

export function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

/** The files below one of `root`'s folders, as paths from `root` with forward slashes. */
export function filesBelow(root: string, folder: string): string[] {
  if (!existsSync(join(root, folder))) return [];
  return readdirSync(join(root, folder), { recursive: true, encoding: "utf8" })
    .map((path) => posix.join(folder, path.replaceAll(sep, "/")))
    .filter((path) => isFile(join(root, path)));
}

export function writeWithFolders(file: string, content: string | Uint8Array): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content);
}

/** A reader sees the old file or the whole new one. Two runs at once write the same content, so either may win. */
export function writeAtomically(file: string, content: string | Uint8Array): void {
  const partial = `${file}.${randomUUID()}.partial`;
  writeWithFolders(partial, content);
  try {
    renameSync(partial, file);
  } finally {
    rmSync(partial, { force: true });
  }
}

export function writeToCache(path: string, content: string | Uint8Array): void {
  try {
    writeAtomically(join(cacheFolder(), path), content);
  } catch (error) {
    throw new KubeflowError(
      `Cannot write to the cache: ${messageOf(error)}`,
      "Set KUBEFLOW_CACHE to a writable folder.",
    );
  }
}

export function withTemporaryFolder<T>(use: (folder: string) => T): T {
  const folder = mkdtempSync(join(tmpdir(), "pulumi-kubeflow-"));
  try {
    return use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
