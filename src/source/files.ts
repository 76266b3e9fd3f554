import { join } from "node:path";
import { KubeflowError } from "../errors";
import { sha256 } from "../manifest";
import { cacheFolder, readIfPresent, withTemporaryFolder, writeToCache } from "./disk";
import { downloadArchive } from "./github";
import type { Repository } from "./lock";

export function mirrorFolder(): string | undefined {
  return process.env.KUBEFLOW_MIRROR || undefined;
}

/** A locked file's content, from the cache, the mirror or GitHub, in that order. Its hash is checked on every read. */
export function readLocked(repository: Repository, path: string): Buffer {
  const { name, commit, files } = repository;
  const hash = files[path];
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
      verified(mirrored, `the mirror ${mirror}`, "Restore it with `pulumi-kubeflow fetch`."),
    );
    return mirrored;
  }

  return withTemporaryFolder((folder) => {
    downloadArchive(
      name,
      commit,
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
    if (!content) throw new KubeflowError(`${label} is missing from the downloaded archive.`, fix);
    return verified(content, "the downloaded archive", fix);
  });
}
