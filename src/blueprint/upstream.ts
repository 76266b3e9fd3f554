import { KubeflowError } from "../errors";
import { cached, type Manifest, type Sourced } from "../manifest";
import { shippedLock } from "../releases";
import { locate } from "../source/local";
import type { Lock } from "../source/lock";
import type { Remote } from "../source/remote";
import { LockedRenderer } from "../source/render";
import { normalise } from "../transform/normalise";
import type { Catalog } from "./catalog";

type Filter = (object: Manifest) => boolean;

/** Hands out upstream's objects as normalised copies, and remembers where each came from. */
export class Upstream {
  readonly release: LockedRenderer;
  /** Every base that has been rendered, for `fetch`. */
  readonly used: { renderer: LockedRenderer; base: Remote }[] = [];
  private readonly origins = new WeakMap<Manifest, Sourced["where"]>();
  private readonly others = new Map<string, LockedRenderer>();

  constructor(
    readonly catalog: Catalog,
    lock: Lock,
  ) {
    this.release = new LockedRenderer(lock);
  }

  /** A component's share of the release. Each object is copied, so a caller that needs few should filter here. */
  objectsOf(id: string, renderer = this.release, filter: Filter = () => true): Manifest[] {
    const { example, optional, repositories } = renderer.lock;
    const [listed, unlisted] = [example, optional].map((paths) =>
      paths.filter((path) => this.catalog.ownersOf(path).includes(id)),
    );
    const paths = listed.length > 0 ? listed : unlisted;
    if (paths.length === 0) {
      throw new KubeflowError(
        `components.${id}: ${repositories[0].name}@${repositories[0].ref} has no overlay for it.`,
        `Set \`components.${id}\` to false.`,
      );
    }
    return paths.flatMap((path) =>
      this.take(renderer, renderer.at(path), (object) => filter(object) && this.catalog.ownerOf(path, object) === id),
    );
  }

  has(id: string): boolean {
    return this.release.lock.example.some((path) => this.catalog.ownersOf(path).includes(id));
  }

  /** The overlays of the release's `example` that belong to no component. */
  unknownOverlays(): string[] {
    return this.release.lock.example.filter((path) => this.catalog.ownersOf(path).length === 0);
  }

  overlay(path: string): Manifest[] {
    return this.take(this.release, this.release.at(path));
  }

  addOn(base: Remote, filter?: Filter): Manifest[] {
    return this.take(this.shipped("add-ons"), base, filter);
  }

  shipped(name: string): LockedRenderer {
    return cached(this.others, name, () => new LockedRenderer(shippedLock(name)));
  }

  adopt({ object, where }: Sourced): Manifest {
    const copy = normalise(object);
    this.origins.set(copy, where);
    return copy;
  }

  originOf(object: Manifest): string | undefined {
    return this.origins.get(object)?.();
  }

  private take(renderer: LockedRenderer, base: Remote, filter: Filter = () => true): Manifest[] {
    this.used.push({ renderer, base });
    const where = (object: Manifest): string => locate(object, renderer.closureOf(base).files, base.path);
    return renderer
      .render(base)
      .filter(filter)
      .map((object) => this.adopt({ object, where: () => where(object) }));
  }
}
