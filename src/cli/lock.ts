import { CATALOG } from "../components";
import { DISTRIBUTION } from "../releases";
import { writeAtomically } from "../source/disk";
import { formatLock } from "../source/lock";
import { lockDistribution } from "../source/make-lock";
import { type Command, JSON_FLAG, print, printJson, warn } from "./command";

export const lock: Command = {
  usage: "REF [--repo OWNER/NAME] [--out FILE] [--json]",
  summary: "Pin a release, commit or fork, for the `lock` setting. Without --out the lock is printed.",
  options: { repo: { type: "string" }, out: { type: "string" }, ...JSON_FLAG },
  positionals: [1, 1],
  run({ repo = DISTRIBUTION, out, json }, [ref]) {
    const optional = CATALOG.specs.map(({ optionalOverlays = [] }) => optionalOverlays).sort();
    const { lock: content, warnings } = lockDistribution(String(repo), ref, optional.flat());
    const unknown = content.example.filter((path) => CATALOG.ownersOf(path).length === 0);
    warn(
      ...warnings,
      ...unknown.map((path) => `${path} belongs to no component. The all-in-one preset installs it, in order.`),
    );
    if (!out) return print(formatLock(content));
    writeAtomically(String(out), formatLock(content));
    const repositories = content.repositories.map(({ name, ref: tag, commit, files }) => ({
      name,
      ref: tag,
      commit,
      files: Object.keys(files).length,
    }));
    if (json) return printJson({ file: out, repositories, incomplete: content.incomplete });
    const lines = repositories.map((each) => `  ${each.name}@${each.ref} ${each.commit} (${each.files} files)`);
    print([`Wrote ${out}:`, ...lines].join("\n"));
  },
};
