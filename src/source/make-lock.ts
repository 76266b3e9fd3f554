import { existsSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { KubeflowError } from "../errors";
import { compareText, parseDocuments, sha256 } from "../manifest";
import { Closure, KUSTOMIZATION_FILES, type Tree } from "./closure";
import { readIfPresent, withTemporaryFolder, writeToCache } from "./disk";
import { mirrorFolder } from "./files";
import { downloadArchive } from "./github";
import { type Lock, type Repository, REPOSITORY_NAME } from "./lock";
import { isUrl } from "./remote";

function pairsIn(file: string): string[][] {
  const lines = readIfPresent(file)?.toString().split(/\r?\n/) ?? [];
  return lines.flatMap((line) => [/^(\w+) [ *]?(.+)$/.exec(line)?.slice(1) ?? []]).filter((pair) => pair.length === 2);
}

function commitInMirror(mirror: string, name: string, ref: string): string | undefined {
  const refs = pairsIn(join(mirror, name, "refs"));
  const isCommit = /^[0-9a-f]{7,40}$/.test(ref);
  const found = refs.find(([, tag]) => tag === ref) ?? refs.find(([commit]) => isCommit && commit.startsWith(ref));
  return found?.[0] ?? (isCommit && ref.length === 40 && existsSync(join(mirror, name, ref)) ? ref : undefined);
}

/** Opens repositories from the mirror or GitHub, and records the hash of each file that is read. */
class Recorder {
  private readonly opened = new Map<string, { repository: Repository; tree: Tree }>();

  constructor(private readonly scratch: string) {}

  readonly open = (name: string, ref: string): Tree => {
    const known = this.opened.get(`${name}@${ref}`) ?? this.load(name, ref);
    this.opened.set(`${name}@${ref}`, known);
    return known.tree;
  };

  repositories(): Repository[] {
    return [...this.opened.values()].map(({ repository }) => ({
      ...repository,
      files: Object.fromEntries(Object.entries(repository.files).sort(([left], [right]) => compareText(left, right))),
    }));
  }

  private load(name: string, ref: string): { repository: Repository; tree: Tree } {
    if (!REPOSITORY_NAME.test(name)) throw new KubeflowError(`"${name}" is not a repository. Write it as OWNER/NAME.`);
    const mirror = mirrorFolder();
    const mirrored = mirror && commitInMirror(mirror, name, ref);
    const root = mirrored ? join(mirror, name, mirrored) : join(this.scratch, String(this.opened.size));
    const commit = mirrored || downloadArchive(name, ref, root, `${name}@${ref} is not in a mirror`);
    if (!/^[0-9a-f]{40}$/.test(commit))
      throw new KubeflowError(`The archive of ${name}@${ref} does not record its commit.`);
    // A mirror lists the true hash of each file, even of one that it lacks, so a lock from it is right for GitHub too.
    const listed = new Map(mirrored ? pairsIn(`${root}.sha256`).map(([hash, path]) => [path, hash]) : []);
    const repository: Repository = { name, ref, commit, files: {} };
    const label = `${name}@${ref}`;
    const read = (path: string): Buffer => {
      const content = readIfPresent(join(root, path));
      const hash = (repository.files[path] = listed.get(path) ?? sha256(content ?? ""));
      if (content && sha256(content) !== hash)
        throw new AlteredMirror(`${path} of ${label} is altered or truncated in the mirror.`);
      if (content && !mirrored) writeToCache(join("files", hash), content);
      if (content) return content;
      if (KUSTOMIZATION_FILES.includes(posix.basename(path)))
        throw new KubeflowError(`${path} of ${label} is missing from the mirror.`);
      this.absent.push(path);
      return Buffer.alloc(0);
    };
    const isFile = (path: string): boolean => existsSync(join(root, path)) && statSync(join(root, path)).isFile();
    return {
      repository,
      tree: { folder: `${name}/${commit}`, label, has: (path) => listed.has(path) || isFile(path), read },
    };
  }

  /** Files that the mirror lists and lacks. */
  readonly absent: string[] = [];
}

class AlteredMirror extends KubeflowError {}

export interface LockResult {
  lock: Lock;
  warnings: string[];
}

/** Locks a release of the distribution: each overlay of its `example`, and those of `wanted` that it has. */
export function lockDistribution(repository: string, ref: string, wanted: readonly string[]): LockResult {
  return withTemporaryFolder((scratch) => {
    const recorder = new Recorder(scratch);
    const { example, optional } = overlaysOf(recorder.open(repository, ref), repository, ref, wanted);
    const bases = [...example, ...optional].map((path) => ({ repository, ref, path }));
    const incomplete: Lock["incomplete"] = {};
    const warnings: string[] = [];
    for (const base of bases) {
      try {
        new Closure(recorder.open).addRemote(base);
      } catch (error) {
        if (!(error instanceof KubeflowError) || error instanceof AlteredMirror) throw error;
        incomplete[base.path] = error.message;
        warnings.push(`${base.path} is incomplete, and is refused when used: ${error.message}`);
      }
      for (const path of recorder.absent.splice(0)) {
        warnings.push(
          `${base.path} reads ${path}, which the mirror lacks. It is locked by its listed hash, and is refused unless GitHub supplies it.`,
        );
      }
    }
    return { lock: { format: 1, repositories: recorder.repositories(), example, optional, incomplete }, warnings };
  });
}

function overlaysOf(
  tree: Tree,
  repository: string,
  ref: string,
  wanted: readonly string[],
): Pick<Lock, "example" | "optional"> {
  const kustomizationIn = (folder: string): string | undefined =>
    KUSTOMIZATION_FILES.map((name) => `${folder}/${name}`).find((file) => tree.has(file));
  const index = kustomizationIn("example");
  if (!index) {
    const mirror = mirrorFolder();
    throw new KubeflowError(
      `${tree.label} has no example/kustomization.yaml.`,
      mirror && commitInMirror(mirror, repository, ref)
        ? `It was read from the mirror ${mirror}, and \`fetch\` copies only part of a release. Unset KUBEFLOW_MIRROR to lock it from GitHub.`
        : "Only a Kubeflow distribution can be locked. Check --repo.",
    );
  }
  const content = parseDocuments(tree.read(index).toString(), index)[0]?.toData() ?? {};
  const listed: string[] = [...(content.resources ?? []), ...(content.bases ?? [])];
  const example = listed.map((path) => posix.join("example", path).replace(/\/$/, ""));
  const stray = listed.find((path, at) => isUrl(path) || example[at].startsWith("..") || tree.has(example[at]));
  const edits = Object.keys(content).filter(
    (key) => !["apiVersion", "kind", "resources", "bases", "sortOptions"].includes(key),
  );
  if (stray || edits.length > 0) {
    throw new KubeflowError(
      `${index} of ${tree.label} has ${stray ? `the resource ${stray}` : edits.join(", ")}, which would be lost: each overlay is rendered alone.`,
      "Move it into an overlay folder that `example` lists.",
    );
  }
  const optional = wanted.filter((path) => !example.includes(path) && kustomizationIn(path));
  return { example, optional };
}
