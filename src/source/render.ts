import { KubeflowError } from "../errors";
import { cached, type Manifest, sha256 } from "../manifest";
import { Closure } from "./closure";
import { failuresOf, markOverlay, splitByOverlay } from "./entry";
import { kustomizeFiles } from "./kustomize";
import { folderOf, labelOf, type Lock } from "./lock";
import type { Remote } from "./remote";
import { privateEntry, publicEntry } from "./render-cache";
import { lockedTrees, pinOf } from "./trees";

/** Raise it when the same files would render differently. */
const RENDER_FORMAT = 2;

/** A kustomization that is ready to be built. */
export interface Staged {
  readonly closure: Closure;
  readonly path: string;
  /** Why each overlay that was left out of it could not be read, by the overlay's name in the lock. */
  readonly failures?: ReadonlyMap<string, KubeflowError>;
}

/** Renders the overlays of one lock, through the cache. Callers share the objects and must not change them. */
export class LockedRenderer {
  private readonly digest: string;
  private readonly rendered = new Map<string, Manifest[]>();
  private stagedEntry?: Staged;
  private builtEntry?: Map<string, Manifest[]> | Error;

  constructor(readonly lock: Lock) {
    this.digest = sha256(JSON.stringify(lock.repositories));
  }

  /** An overlay of the lock's first repository. */
  at(path: string): Remote {
    const [{ name, ref }] = this.lock.repositories;
    return { repository: name, ref, path };
  }

  /** One overlay by itself, with no change but to its URLs. */
  stageAlone(base: Remote): Staged {
    this.refuseIncomplete(base.path);
    const closure = new Closure(lockedTrees(this.lock.repositories));
    return { closure, path: closure.addComplete(base) };
  }

  /** What `render` builds for an overlay. */
  stage(base: Remote): Staged {
    const entry = this.entryOf(base);
    return entry ? (this.stagedEntry ??= this.stageEntry(entry)) : this.stageAlone(base);
  }

  render(base: Remote): Manifest[] {
    const entry = this.entryOf(base);
    const identity = [base.repository, base.ref, base.path, base.image];
    if (!entry) return cached(this.rendered, identity.join(), () => this.build(base, identity));
    this.refuseIncomplete(base.path);
    try {
      this.builtEntry ??= splitByOverlay(this.build(this.at(entry), [entry, this.lock.example]), entry);
    } catch (error) {
      this.builtEntry = error as Error;
    }
    if (this.builtEntry instanceof Error) throw this.builtEntry;
    const failure = this.stagedEntry?.failures?.get(base.path);
    if (failure) throw failure;
    return this.builtEntry.get(base.path) ?? [];
  }

  /** The entry point of which this overlay is built as a part, if there is one. */
  private entryOf({ path }: Remote): string | undefined {
    return this.lock.example.includes(path) ? this.lock.entry : undefined;
  }

  private stageEntry(entry: string): Staged {
    const { repositories, example } = this.lock;
    const closure = new Closure(lockedTrees(repositories));
    const path = closure.addRemote(this.at(entry));
    const isRemote = (name: string): boolean => repositories.some((each) => name.startsWith(folderOf(each)));
    const names = example.filter((name) => name !== entry);
    const folders = names.map((name) => (isRemote(name) ? name : `${folderOf(repositories[0])}/${name}`));
    const unread = failuresOf(closure, folders);
    folders.forEach((folder, at) => markOverlay(closure, folder, names[at], !unread.has(folder)));
    const failures = new Map([...unread].map(([folder, failure]) => [names[folders.indexOf(folder)], failure]));
    return { closure, path, failures };
  }

  private build(base: Remote, what: readonly unknown[]): Manifest[] {
    const { repositories } = this.lock;
    const identity = [RENDER_FORMAT, this.digest, ...what];
    const shared = publicEntry(identity);
    const known = shared.read();
    if (known) return known;
    const { closure, path, failures = new Map() } = this.stage(base);
    // A checkout may hold secrets, a chart may make them, and a render that lacks an overlay must not pass for a whole one.
    const isPrivate = repositories[0].path || closure.charts.length > 0 || failures.size > 0;
    const entry = isPrivate ? privateEntry(identity, closure.files) : shared;
    const stored = isPrivate && entry.read();
    if (stored) return stored;
    const label = `${base.path} of ${labelOf(pinOf(repositories, base) ?? repositories[0])}`;
    let objects: Manifest[];
    try {
      objects = kustomizeFiles(closure.files, path, label);
    } catch (error) {
      // A patch for an overlay that could not be read fails too, and would hide the cause.
      throw [...failures.values(), error][0];
    }
    entry.write(objects);
    return objects;
  }

  private refuseIncomplete(path: string): void {
    if (!Object.hasOwn(this.lock.incomplete, path)) return;
    throw new KubeflowError(
      `The overlay ${path} cannot be used, because the lock is incomplete:`,
      this.lock.incomplete[path],
      "Switch its component off under `components`, or make the lock again from a complete source.",
    );
  }
}
