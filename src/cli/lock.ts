import { existsSync } from "node:fs";
import { dirname, posix, resolve } from "node:path";
import { lockPlatform } from "../components/kubeflow/lock";
import { kubeflowSchema } from "../components/kubeflow/settings";
import { check } from "../config/check";
import { readConfigFiles } from "../config/file";
import { KubeflowError } from "../errors";
import { DEFAULT_RELEASE, DISTRIBUTION, lockFor, type ReleaseChoice } from "../releases";
import { readIfPresent, writeAtomically } from "../source/disk";
import { isKustomization, mustExist } from "../source/local";
import { formatLock, labelOf, type Lock } from "../source/lock";
import type { LockResult } from "../source/make-lock";
import { CHECKOUT, pinOf } from "../source/trees";
import { lockUserBases } from "../source/user-bases";
import {
  type Command,
  CONFIG,
  filesOf,
  type Flags,
  JSON_FLAG,
  print,
  printExactly,
  printJson,
  UsageError,
  warn,
} from "./command";
import { pinImages } from "./pin-images";

const USAGE =
  "REF | --path DIR [--repo OWNER/NAME] [--entry PATH] [--overlay DIR] [--digests] [--config FILE] [--out FILE] [--json]";

export const lock: Command = {
  usage: USAGE,
  summary:
    "Pin a release, fork or checkout, and the remote bases of your overlays, for the `lock` setting. --digests also pins each image that the config pulls. Without a REF or --path, the release stays as it is. Without --out the lock is printed.",
  options: {
    ...{ repo: { type: "string" }, path: { type: "string" }, entry: { type: "string" } },
    ...{ overlay: { type: "string", multiple: true }, out: { type: "string" } },
    digests: { type: "boolean" },
    ...CONFIG,
    ...JSON_FLAG,
  },
  positionals: [0, 1],
  async run(flags, [ref]) {
    refuseBadUsage(flags, ref);
    const files = filesOf(flags.config);
    const { settings } = check(kubeflowSchema, readConfigFiles(files), files.join(" with "));
    const folders = [
      ...[flags.overlay ?? []].flat().map((path) => ["--overlay", String(path)]),
      ...Object.entries(settings.overlays).flatMap(([name, { path }]) =>
        path ? [[`overlays.${name}.path`, path]] : [],
      ),
    ];
    for (const [setting, path] of folders) mustExist(path, setting);
    const release = ref || flags.path ? lockSource(flags, ref) : { lock: presentLock(settings, flags), warnings: [] };
    const { overlays: fresh, warnings } = lockUserBases(folders.map(([, path]) => path).filter(isKustomization));
    const others = (release.lock.overlays ?? []).filter(({ name, ref }) => !pinOf(fresh, { repository: name, ref }));
    const overlays = [...others, ...fresh];
    const content: Lock = overlays.length > 0 ? { ...release.lock, overlays } : { ...release.lock };
    if (flags.digests) content.images = await pinImages({ ...content, images: undefined }, files);
    else if (!content.images && flags.out && pinsImages(String(flags.out)))
      throw new KubeflowError(
        `--out: ${flags.out} pins images, and the new lock would not.`,
        "Add --digests, or delete the file first.",
      );
    warn(...release.warnings, ...warnings);
    if (!flags.out) return printExactly(formatLock(content));

    const out = String(flags.out);
    writeAtomically(out, formatLock(content, dirname(out)));
    const all = [...content.repositories, ...(content.overlays ?? [])];
    const repositories = all.map((each) => ({ ...each, files: Object.keys(each.files).length }));
    const { incomplete, unmatched = {}, images } = content;
    if (flags.json) return printJson({ file: out, repositories, incomplete, unmatched, images });
    const lines = all.map(
      (each, at) => `  ${labelOf(each)}${each.path ? "" : ` ${each.commit}`} (${repositories[at].files} files)`,
    );
    print([`Wrote ${out}:`, ...lines, ...(images ? [`  ${Object.keys(images).length} images`] : [])].join("\n"));
  },
};

function refuseBadUsage({ repo, path, entry, overlay, config, digests }: Flags, ref: string | undefined): void {
  const problem = [
    path && (ref || repo) && "--path locks the files as they are on disk, so it takes no REF or --repo.",
    !path && !ref && (repo || entry || !(overlay || config || digests)) && "Give a REF or --path.",
  ].find(Boolean);
  if (problem) throw new UsageError(`${problem}\nUsage: pulumi-kubeflow lock ${USAGE}`);
}

function pinsImages(file: string): boolean {
  return /^\s*"images": \{/m.test(String(readIfPresent(file)));
}

/** Pinning overlays must not change the release, so a lock that is about to be rewritten is read first. */
function presentLock({ release, lock: named }: ReleaseChoice, flags: Flags): Lock {
  const out = flags.out && resolve(String(flags.out));
  if (release || (named && resolve(named) !== out)) return lockFor({ release, lock: named });
  if (out && existsSync(out)) return lockFor({ lock: out });
  throw new UsageError(
    `Nothing names the release to pin, and a lock of another would move your stack to that. Give the one that it runs as REF: a new stack gets ${DEFAULT_RELEASE}.`,
  );
}

function lockSource({ repo = DISTRIBUTION, path, entry = "example" }: Flags, ref: string): LockResult {
  const folder = posix
    .normalize(String(entry).replaceAll("\\", "/"))
    .replace(/(^|\/)(kustomization\.ya?ml|Kustomization)?$/, "");
  if (folder.split("/")[0] === ".." || posix.isAbsolute(folder))
    throw new KubeflowError(`--entry: ${entry} is not inside the repository.`, "Give it from the repository's top.");
  if (!path) return lockPlatform({ repository: String(repo), ref, path: folder || "." });
  if (!existsSync(String(path)))
    throw new KubeflowError(`--path: ${path} does not exist.`, "Give a checkout's folder.");
  return lockPlatform({ repository: CHECKOUT.name, ref: CHECKOUT.ref, path: folder || "." }, String(path));
}
