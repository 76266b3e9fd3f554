import { join } from "node:path";
import { KubeflowError } from "../errors";
import { sha256 } from "../manifest";
import { cacheFolder, readIfPresent, withTemporaryFolder, writeToCache } from "./disk";
import { download } from "./download";
import type { Repository } from "./lock";
import type { Remote } from "./remote";

export function mirrorFolder(): string | undefined {
  return process.env.KUBEFLOW_MIRROR || undefined;
}

/** A checkout's files are never cached, because they may hold secrets. */
function readFromCheckout(folder: string, path: string, hash: string): Buffer {
  const content = readIfPresent(join(folder, path));
  if (content && sha256(content) === hash) return content;
  throw new KubeflowError(
    `${join(folder, path)} ${content ? "has changed since it was locked" : "is in the lock, and is missing"}.`,
    "Restore it, or make the lock again with `pulumi-kubeflow lock --path`.",
  );
}

/** A locked file's content, from the cache, the mirror or its origin, in that order. Its hash is checked on every read. */
export function readLocked(repository: Repository, path: string, origin?: Remote["origin"]): Buffer {
  const { name, commit, files } = repository;
  const hash = files[path];
  if (repository.path) return readFromCheckout(repository.path, path, hash);
  const label = `${path} of ${name}@${repository.ref}`;
  const cached = readIfPresent(join(cacheFolder(), "files", hash));
  if (cached && sha256(cached) === hash) return cached;

  const verified = (content: Buffer, origin: string, fix: string): Buffer => {
    if (sha256(content) === hash) return content;
    throw new KubeflowError(
      `${label} is altered or truncated in ${origin}.`,
      `The lock has SHA-256 ${hash}; these ${content.length} bytes have ${sha256(content)}.`,
      fix,
    );
  };
  const mirror = mirrorFolder();
  const mirrored = mirror && readIfPresent(join(mirror, name, commit, path));
  if (mirrored) {
    writeToCache(
      join("files", hash),
      verified(
        mirrored,
        `the mirror ${mirror}`,
        "Delete that file. Where GitHub can be reached, `pulumi-kubeflow fetch --out` then writes it again.",
      ),
    );
    return mirrored;
  }

  return withTemporaryFolder((folder) => {
    download(
      { repository: name, ref: commit, path, origin },
      folder,
      `${label} is missing from the cache${mirror ? ` and the mirror ${mirror}` : ""}`,
    );
    // Keeping every good file now makes this the only download of the repository.
    for (const [other, expected] of Object.entries(files)) {
      const content = readIfPresent(join(folder, other));
      if (content && sha256(content) === expected) writeToCache(join("files", expected), content);
    }
    const fix = "Check that the lock was made from this repository and that no proxy changes downloads.";
    const content = readIfPresent(join(folder, path));
    if (!content) throw new KubeflowError(`${label} is missing from the download.`, fix);
    return verified(content, "the download", fix);
  });
}
