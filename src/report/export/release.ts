// An export changes its release only when its user names another, as a stack does.
import { join } from "node:path";
import { KubeflowError } from "../../errors";
import { DEFAULT_RELEASE, RELEASES } from "../../releases";
import { UNRECORDED } from "../../releases/held";
import { readIfPresent } from "../../source/disk";
import { SCRIPT } from "./apply";

/** It has the `labelOfRelease` of the export. */
export const RELEASE_FILE = "release.txt";

/** The release for a config that names none, and what its user should be told. */
export function releaseOfExport(
  folder: string,
  newest = DEFAULT_RELEASE,
): { release: string; warnings: string[] } | undefined {
  if (!readIfPresent(join(folder, SCRIPT))) return undefined;
  const release = String(readIfPresent(join(folder, RELEASE_FILE)) ?? UNRECORDED).trim();
  if (!RELEASES.includes(release))
    throw new KubeflowError(
      `release: the config names no \`release\` and no \`lock\`, and the export in ${folder} is of "${release}".`,
      "Set `lock` to the one that it was made with, or `release` to the one that it is to have.",
    );
  const warning = `The export stays on Kubeflow ${release}, and a new one would get ${newest}. Set \`release\` to either, since the other commands cannot tell.`;
  return { release, warnings: release === newest ? [] : [warning] };
}
