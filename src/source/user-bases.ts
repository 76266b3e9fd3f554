// The remote bases of a kustomization on this machine.
import { readFileSync, realpathSync } from "node:fs";
import { join, parse, relative, sep } from "node:path";
import { Closure, mustPin, type OpenTree, type ResolveUrl, type Tree } from "./closure";
import { filesBelow, isFile, withTemporaryFolder } from "./disk";
import type { Repository } from "./lock";
import { type LockResult, unpinnedCharts } from "./make-lock";
import { parseRemote, type Remote, remoteFile, withoutCredentials } from "./remote";
import type { Staged } from "./render";
import { commitInMirror, lockedTrees, pinOf, Recorder } from "./trees";

function stage(folder: string, open: OpenTree, resolve: ResolveUrl): Staged {
  const real = realpathSync(folder);
  const { root } = parse(real);
  const tree: Tree = {
    folder: "local",
    label: root,
    has: (path) => isFile(join(root, path)),
    list: (path) => filesBelow(root, path),
    read: (path) => readFileSync(join(root, path)),
  };
  const closure = new Closure(open, resolve);
  const path = closure.addResource(tree, relative(root, real).replaceAll(sep, "/"), folder);
  for (const failure of closure.failures.values()) throw failure;
  return { closure, path };
}

/** The ways to get a base, the preferred one first. A release asset is taken as it is published, if it can be. */
function formsOf(url: string, remote: Remote | undefined): Remote[] {
  if (!remote) return [];
  if (remote.image) return [remoteFile(url), remote];
  // A repository that is named over SSH may be private, and then GitHub gives no archive of it.
  const isOverSsh = !remote.origin && /^(git::)?(ssh:|git@)/.test(url);
  return [
    isOverSsh ? { ...remote, origin: { url: `git@github.com:${remote.repository}.git`, isFile: false } } : remote,
  ];
}

/** Pins every remote base of these kustomizations. */
export function lockUserBases(folders: readonly string[]): { overlays: Repository[] } & Pick<LockResult, "warnings"> {
  return withTemporaryFolder((scratch) => {
    const recorder = new Recorder(scratch);
    const resolve: ResolveUrl = (url, namedBy) => {
      const forms = formsOf(url, mustPin(url, namedBy));
      return forms.find(commitInMirror) ?? forms[0];
    };
    const warnings = folders.flatMap((folder) => unpinnedCharts(stage(folder, recorder.open, resolve).closure));
    return { overlays: recorder.repositories(), warnings };
  });
}

export interface StagedOverlay extends Staged {
  /** The repositories that it reads, from the lock or else from the mirror. */
  readonly repositories: readonly Repository[];
  /** The URLs that the lock does not pin. One that the mirror lacks too is left for kustomize to fetch. */
  readonly unpinned: readonly string[];
}

export function stageUserBases(folder: string, pinned: readonly Repository[]): StagedOverlay {
  // It opens only what the mirror has, and so needs no folder for downloads.
  const recorder = new Recorder("");
  const [unpinned, used] = [new Set<string>(), new Set<Repository>()];
  const resolve: ResolveUrl = (url) => {
    const forms = formsOf(url, parseRemote(url));
    const locked = forms.find((form) => pinOf(pinned, form));
    if (!locked) unpinned.add(withoutCredentials(url));
    return locked ?? forms.find(commitInMirror);
  };
  const open: OpenTree = (remote) => {
    const pin = pinOf(pinned, remote);
    if (pin) used.add(pin);
    return (pin ? lockedTrees(pinned) : recorder.open)(remote);
  };
  const staged = stage(folder, open, resolve);
  return { ...staged, repositories: [...used, ...recorder.repositories()], unpinned: [...unpinned] };
}
