// The two ways to open a repository: by what a lock says, and afresh, to make a lock.
import { existsSync } from "node:fs";
import { join, posix, resolve } from "node:path";
import { KubeflowError } from "../errors";
import { cached, compareText, sha256, unique } from "../manifest";
import type { OpenTree, Tree } from "./closure";
import { filesBelow, isFile, readIfPresent, writeToCache } from "./disk";
import { download } from "./download";
import { mirrorFolder, readLocked } from "./files";
import { KUSTOMIZATION_FILES } from "./kustomization";
import { folderOf, labelOf, type Repository, REPOSITORY_NAME } from "./lock";
import type { Remote } from "./remote";

/**
 * A checkout is pinned by the hashes of its files alone. Its commit is all zeros, which is how git writes that there is
 * none.
 */
export const CHECKOUT = { name: "local/checkout", ref: "HEAD", commit: "0".repeat(40) };

export function pinOf(
  repositories: readonly Repository[],
  { repository, ref }: Pick<Remote, "repository" | "ref">,
): Repository | undefined {
  return repositories.find((each) => each.name === repository && each.ref === ref);
}

export function lockedTrees(repositories: readonly Repository[]): OpenTree {
  return (remote) => {
    const repository = pinOf(repositories, remote);
    if (!repository)
      throw new KubeflowError(
        `The lock does not pin ${remote.repository}@${remote.ref}.`,
        "Make it again with `pulumi-kubeflow lock`.",
      );
    return {
      folder: folderOf(repository),
      label: `the lock of ${labelOf(repository)}`,
      has: (path) => Object.hasOwn(repository.files, path),
      list: (folder) => Object.keys(repository.files).filter((path) => path.startsWith(`${folder}/`)),
      read: (path) => readLocked(repository, path, remote.origin),
    };
  };
}

function pairsIn(file: string): string[][] {
  const lines = readIfPresent(file)?.toString().split(/\r?\n/) ?? [];
  return lines.flatMap((line) => [/^(\w+) [ *]?(.+)$/.exec(line)?.slice(1) ?? []]).filter((pair) => pair.length === 2);
}

export function commitInMirror({ repository, ref }: Remote): string | undefined {
  const mirror = mirrorFolder();
  if (!mirror) return undefined;
  const refs = pairsIn(join(mirror, repository, "refs"));
  const isCommit = /^[0-9a-f]{7,40}$/.test(ref);
  const found = refs.find(([, tag]) => tag === ref) ?? refs.find(([commit]) => isCommit && commit.startsWith(ref));
  return found?.[0] ?? (isCommit && ref.length === 40 && existsSync(join(mirror, repository, ref)) ? ref : undefined);
}

export class AlteredMirror extends KubeflowError {}

/** Opens repositories from the mirror or their origins, and records the hash of each file that is read. */
export class Recorder {
  private readonly opened = new Map<string, { repository: Repository; tree: Tree }>();
  /** Files that the mirror lists and lacks. */
  readonly absent: string[] = [];

  /** `checkout` is the folder that the name `CHECKOUT` stands for. */
  constructor(
    private readonly scratch: string,
    private readonly checkout?: string,
  ) {}

  readonly open: OpenTree = (remote) =>
    cached(this.opened, `${remote.repository}@${remote.ref}`, () => this.load(remote)).tree;

  repositories(): Repository[] {
    return [...this.opened.values()].map(({ repository }) => ({
      ...repository,
      files: Object.fromEntries(Object.entries(repository.files).sort(([left], [right]) => compareText(left, right))),
    }));
  }

  private load(remote: Remote): { repository: Repository; tree: Tree } {
    const { repository: name, ref } = remote;
    if (this.checkout && name === CHECKOUT.name)
      return this.record({ ...CHECKOUT, path: resolve(this.checkout), files: {} }, this.checkout, "checkout");
    if (!REPOSITORY_NAME.test(name)) throw new KubeflowError(`"${name}" is not a repository. Write it as OWNER/NAME.`);
    const [mirror, mirrored] = [mirrorFolder(), commitInMirror(remote)];
    if (mirror && mirrored)
      return this.record({ name, ref, commit: mirrored, files: {} }, join(mirror, name, mirrored), "mirror");
    const root = join(this.scratch, sha256(`${name}@${ref}`));
    const commit = download(remote, root, `${name}@${ref} is not in a mirror`);
    if (!/^[0-9a-f]{40}$/.test(commit))
      throw new KubeflowError(`The archive of ${name}@${ref} does not record its commit.`);
    return this.record({ name, ref, commit, files: {} }, root, "download");
  }

  private record(
    repository: Repository,
    root: string,
    source: "checkout" | "mirror" | "download",
  ): { repository: Repository; tree: Tree } {
    // A mirror lists the true hash of each file, even of one that it lacks, so a lock from it is right for GitHub too.
    const listed = new Map(source === "mirror" ? pairsIn(`${root}.sha256`).map(([hash, path]) => [path, hash]) : []);
    const label = labelOf(repository);
    const read = (path: string): Buffer => {
      const content = readIfPresent(join(root, path));
      const hash = (repository.files[path] = listed.get(path) ?? sha256(content ?? ""));
      if (content && sha256(content) !== hash)
        throw new AlteredMirror(`${path} of ${label} is altered or truncated in the mirror.`);
      if (content && source === "download") writeToCache(join("files", hash), content);
      if (content) return content;
      if (KUSTOMIZATION_FILES.includes(posix.basename(path)))
        throw new KubeflowError(`${path} of ${label} is missing from the mirror.`);
      this.absent.push(path);
      return Buffer.alloc(0);
    };
    const list = (folder: string): string[] =>
      unique([...filesBelow(root, folder), ...[...listed.keys()].filter((path) => path.startsWith(`${folder}/`))]);
    const has = (path: string): boolean => listed.has(path) || isFile(join(root, path));
    return { repository, tree: { folder: folderOf(repository), label, has, list, read } };
  }
}
