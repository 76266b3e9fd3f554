import { readFileSync } from "node:fs";
import { join } from "node:path";
import { withTemporaryFolder, writeAtomically, writeWithFolders } from "../source/disk";

const FOLDER = "kubeflow-bundle";

/** Writes files as a gzipped tar archive. */
export async function writeBundle(file: string, files: ReadonlyMap<string, string>): Promise<void> {
  const { create } = await import("tar");
  withTemporaryFolder((cwd) => {
    for (const [path, content] of files) writeWithFolders(join(cwd, FOLDER, path), content);
    const archive = join(cwd, "archive");
    create({ cwd, file: archive, gzip: true, portable: true, sync: true }, [FOLDER]);
    writeAtomically(file, readFileSync(archive));
  });
}
