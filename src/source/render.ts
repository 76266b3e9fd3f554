import { join } from "node:path";
import { KubeflowError } from "../errors";
import { type Manifest, sha256 } from "../manifest";
import { Closure, type OpenTree } from "./closure";
import { cacheFolder, readIfPresent, writeToCache } from "./disk";
import { readLocked } from "./files";
import { kustomizeFiles } from "./kustomize";
import type { Lock } from "./lock";
import type { Remote } from "./remote";

/** Raise it when the same files would render differently. */
const RENDER_FORMAT = 1;

function lockedTrees(lock: Lock): OpenTree {
  return (name, ref) => {
    const repository = lock.repositories.find((each) => each.name === name && each.ref === ref);
    if (!repository)
      throw new KubeflowError(`The lock does not pin ${name}@${ref}.`, "Make it again with `pulumi-kubeflow lock`.");
    return {
      folder: `${name}/${repository.commit}`,
      label: `the lock of ${name}@${ref}`,
      has: (path) => Object.hasOwn(repository.files, path),
      read: (path) => readLocked(repository, path),
    };
  };
}

/** Renders the overlays of one lock, through the cache. Callers share the objects and must not change them. */
export class LockedRenderer {
  private readonly digest: string;
  private readonly rendered = new Map<string, Manifest[]>();

  constructor(readonly lock: Lock) {
    this.digest = sha256(JSON.stringify(lock.repositories));
  }

  /** An overlay of the lock's first repository. */
  at(path: string): Remote {
    const [{ name, ref }] = this.lock.repositories;
    return { repository: name, ref, path };
  }

  closureOf(base: Remote): { files: Closure["files"]; path: string } {
    if (Object.hasOwn(this.lock.incomplete, base.path)) {
      throw new KubeflowError(
        `The overlay ${base.path} cannot be used, because the lock is incomplete:`,
        this.lock.incomplete[base.path],
        "Switch its component off under `components`, or make the lock again from a complete source.",
      );
    }
    const closure = new Closure(lockedTrees(this.lock));
    return { path: closure.addRemote(base), files: closure.files };
  }

  render(base: Remote): Manifest[] {
    const key = sha256(JSON.stringify([RENDER_FORMAT, this.digest, base.repository, base.ref, base.path, base.image]));
    const objects = this.rendered.get(key) ?? readRender(key) ?? this.build(base, key);
    this.rendered.set(key, objects);
    return objects;
  }

  private build(base: Remote, key: string): Manifest[] {
    const { files, path } = this.closureOf(base);
    const objects = kustomizeFiles(files, path, `${base.path} of ${base.repository}@${base.ref}`);
    const json = JSON.stringify(objects);
    writeToCache(join("renders", key), `${sha256(json)}${json}`);
    return objects;
  }
}

/** An entry starts with the hash of the rest. One that does not match is rendered again. */
function readRender(key: string): Manifest[] | undefined {
  const entry = readIfPresent(join(cacheFolder(), "renders", key));
  if (!entry || entry.subarray(0, 64).toString() !== sha256(entry.subarray(64))) return undefined;
  return JSON.parse(entry.subarray(64).toString());
}
