import { join } from "node:path";
import { unique } from "../manifest";
import { readIfPresent, writeAtomically } from "../source/disk";
import { readLocked } from "../source/files";
import { folderOf } from "../source/lock";
import { type Command, CONFIG, JSON_FLAG, load, print, printJson, UsageError } from "./command";

export const fetch: Command = {
  usage: "--out DIR [--config FILE] [--json]",
  summary: "Copy the upstream files that a configuration reads into a mirror, for KUBEFLOW_MIRROR.",
  options: { ...CONFIG, ...JSON_FLAG, out: { type: "string" } },
  run({ config, out, json }) {
    if (typeof out !== "string") throw new UsageError("--out DIR is required.");
    const written = new Set<string>();
    for (const { repositories, closure } of load(config).blueprint.upstream.used) {
      const staged = closure().files;
      // A local checkout is not mirrored, because its lock reads the files from the checkout itself.
      for (const repository of repositories.filter(({ path }) => !path)) {
        const { name, commit, ref, files } = repository;
        const folder = folderOf(repository);
        const paths = Object.keys(files).filter((path) => staged.has(`${folder}/${path}`));
        for (const path of paths.filter((each) => !written.has(join(folder, each)))) {
          // A staged kustomization has had its URLs replaced, so the original is read again.
          writeAtomically(join(out, folder, path), readLocked(repository, path));
          written.add(join(folder, path));
        }
        const refs = join(out, name, "refs");
        const lines = unique([...(readIfPresent(refs)?.toString().split("\n") ?? []), `${commit} ${ref}`]).filter(
          Boolean,
        );
        if (paths.length > 0) writeAtomically(refs, `${lines.join("\n")}\n`);
      }
    }
    if (json) printJson({ folder: out, files: written.size });
    else print(`Wrote ${written.size} files. Set KUBEFLOW_MIRROR=${out} where GitHub cannot be reached.`);
  },
};
