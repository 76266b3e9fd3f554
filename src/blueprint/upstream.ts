import { KubeflowError } from "../errors";
import { cached, isLongRunning, type Manifest, podSpecOf, referencesOf, type Sourced } from "../manifest";
import { OLDEST_RELEASE, shippedLock } from "../releases";
import type { Closure } from "../source/closure";
import { locate, readLocal } from "../source/local";
import { labelOf, type Lock, type Repository } from "../source/lock";
import type { Remote } from "../source/remote";
import { LockedRenderer } from "../source/render";
import { normalise } from "../transform/normalise";
import type { Catalog } from "./catalog";

type Filter = (object: Manifest) => boolean;
/** Gives the add-on that takes the place of one of the release's overlays, if any does. */
export type Substitute = (path: string) => Remote | undefined;

/** Hands out upstream's objects as normalised copies, and remembers where each came from. */
export class Upstream {
  /** What each render so far has read, for `fetch`. */
  readonly used: { repositories: readonly Repository[]; closure(): Closure }[] = [];
  private readonly origins = new WeakMap<Manifest, Sourced["where"]>();
  private readonly files = new WeakMap<Manifest, Record<string, string>>();
  private readonly others = new Map<string, LockedRenderer>();

  constructor(
    readonly catalog: Catalog,
    lock: Lock,
    readonly release = new LockedRenderer(lock),
  ) {}

  /** A component's share of the release. Each object is copied, so a caller that needs few should filter here. */
  objectsOf(id: string, renderer = this.release, filter: Filter = () => true, substitute?: Substitute): Manifest[] {
    const { example, optional, repositories, entry } = renderer.lock;
    const owned = (paths: readonly string[]): string[] =>
      paths.filter((path) => this.catalog.ownersOf(path).includes(id));
    const paths = owned(this.has(id, renderer) ? example : optional);
    if (paths.length === 0) {
      throw new KubeflowError(
        `components.${id}: ${labelOf(repositories[0])} has no overlay for it.`,
        `Set \`components.${id}\` to false.`,
      );
    }
    const objects = paths.flatMap((path) => {
      const isWanted: Filter = (object) => filter(object) && this.ownerOf(path, object, renderer) === id;
      const base = substitute?.(path);
      return base ? this.addOn(base, isWanted) : this.take(renderer, renderer.at(path), isWanted);
    });
    if (!entry || paths.includes(entry)) return objects;
    // A fork may patch a workload to read a ConfigMap or a Secret of the entry point's own, and it cannot start without.
    const read = objects.filter(isLongRunning).flatMap((workload) =>
      referencesOf(podSpecOf(workload))
        .filter(({ kind }) => kind !== "PersistentVolumeClaim")
        .map(({ kind, name }) => [kind, workload.metadata.namespace, name].join()),
    );
    const isRead = ({ kind, metadata }: Manifest): boolean =>
      read.includes([kind, metadata.namespace, metadata.name].join());
    return [...objects, ...this.take(renderer, renderer.at(entry), (object) => isRead(object) && filter(object))];
  }

  /** The objects that somebody else's install of a component is expected to have. A fork may have left them out. */
  describe(id: string): Manifest[] {
    return this.objectsOf(id, this.has(id) ? this.release : this.shipped(OLDEST_RELEASE));
  }

  has(id: string, renderer = this.release): boolean {
    return renderer.lock.example.some((path) => this.catalog.isHomeOf(path, id));
  }

  /** Whether the release has a component, in its `example` or among the overlays that this leaves out. */
  offers(id: string): boolean {
    return this.has(id) || this.release.lock.optional.some((path) => this.catalog.isHomeOf(path, id));
  }

  /** Whether the lock has all that a component's overlays read. */
  isComplete(id: string): boolean {
    const { example, incomplete } = this.release.lock;
    return !example.some((path) => Object.hasOwn(incomplete, path) && this.catalog.ownersOf(path).includes(id));
  }

  /** By overlay, the entry point's objects that belong to no component, or to one of `asOverlays`. */
  unclaimed(asOverlays: readonly string[]): [string, Manifest[]][] {
    return this.release.lock.example.flatMap((path): [string, Manifest[]][] => {
      const owners = this.catalog.ownersOf(path);
      if (owners.length > 0 && !owners.some((id) => asOverlays.includes(id))) return [];
      const isUnclaimed = (object: Manifest): boolean => {
        const owner = this.ownerOf(path, object, this.release);
        return owner === undefined || asOverlays.includes(owner);
      };
      const objects = this.take(this.release, this.release.at(path), isUnclaimed);
      return objects.length > 0 ? [[path, objects]] : [];
    });
  }

  /** One of a component's `optionalOverlays`. `setting` is the path of the setting that asks for it. */
  overlay(path: string, setting: string, substitute?: Substitute): Manifest[] {
    const base = substitute?.(path);
    if (base) return this.addOn(base);
    const { example, optional } = this.release.lock;
    if (![...example, ...optional].includes(path)) {
      throw new KubeflowError(
        `${setting}: the lock lacks ${path}.`,
        "Make the lock again with `pulumi-kubeflow lock`. If it still does, the release has no such overlay.",
      );
    }
    return this.take(this.release, this.release.at(path));
  }

  addOn(base: Remote, filter?: Filter): Manifest[] {
    return this.take(this.shipped("add-ons"), base, filter);
  }

  shipped(name: string): LockedRenderer {
    return cached(this.others, name, () => new LockedRenderer(shippedLock(name)));
  }

  /** The objects at a path of the user's, and a warning if it has remote bases that the lock does not pin. */
  local(path: string, setting: string): { objects: Sourced[]; warnings: string[] } {
    const { objects, staged } = readLocal(path, setting, this.release.lock.overlays);
    if (staged) this.used.push({ repositories: staged.repositories, closure: () => staged.closure });
    const warnings = (staged?.unpinned ?? []).map(
      (url) =>
        `${setting}: no lock pins ${url}, so it may change. Run \`pulumi-kubeflow lock --config CONFIG --overlay ${path} --out FILE\` with a config that names your release, and set \`lock\` to that file.`,
    );
    return { objects, warnings };
  }

  adopt({ object, where }: Sourced): Manifest {
    const copy = normalise(object);
    this.origins.set(copy, where);
    if (copy.kind === "ConfigMap") this.files.set(copy, { ...copy.data });
    return copy;
  }

  /** A ConfigMap's entries, as they were before any edit. */
  filesOf(object: Manifest): Record<string, string> | undefined {
    return this.files.get(object);
  }

  originOf(object: Manifest): string | undefined {
    return this.origins.get(object)?.();
  }

  /**
   * The component that owns an object. One whose name matches a component that the release lacks belongs to its
   * overlay's component instead.
   */
  private ownerOf(path: string, object: Manifest, renderer: LockedRenderer): string | undefined {
    const isPresent = (id: string): boolean => this.catalog.isHomeOf(path, id) || this.has(id, renderer);
    return this.catalog.ownerOf(path, object, isPresent);
  }

  private take(renderer: LockedRenderer, base: Remote, filter: Filter = () => true): Manifest[] {
    const closure = (): Closure => renderer.stage(base).closure;
    this.used.push({ repositories: renderer.lock.repositories, closure });
    const where = (object: Manifest): string => locate(object, closure().files, base.path);
    return renderer
      .render(base)
      .filter(filter)
      .map((object) => this.adopt({ object, where: () => where(object) }));
  }
}
