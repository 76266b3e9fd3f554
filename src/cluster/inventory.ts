import { groupBy, keyOf, type Manifest, PREFIX } from "../manifest";
import { ApiError, type Cluster, core } from "./cluster";

/** On every object that the library writes: `<project>/<stack>/<name of the top component>`. */
export const OWNER = `${PREFIX}/owner`;

export function ownerOf({ metadata }: Manifest): string | undefined {
  return metadata.annotations?.[OWNER];
}

export function stackOf(owner: string): string {
  return owner.split("/").slice(0, 2).join("/");
}

export function nameIn(owner: string): string {
  return owner.split("/").slice(2).join("/");
}

/** The types in the URN of the top component, which tell apart two of one name. A `Kubeflow` with no parent omits it. */
export const ROOT_TYPE = `${PREFIX}/owner-type`;

export function rootTypeOf({ metadata }: Manifest): string | undefined {
  return metadata.annotations?.[ROOT_TYPE];
}

/** What a cluster holds of a set of objects, read with one metadata request for each kind and namespace. */
export class Inventory {
  private constructor(
    private readonly cluster: Cluster,
    readonly namespaces: readonly Manifest[],
    private readonly byKey: ReadonlyMap<string, Manifest>,
    /** Kinds that cannot be listed while their conversion webhook is down. That must not block the run that repairs it. */
    readonly unread: readonly { kind: string; cause: string }[],
  ) {}

  static async take(cluster: Cluster, objects: readonly Manifest[]): Promise<Inventory> {
    await cluster.discover(objects);
    const namespaces = await cluster.listMetadata(core("Namespace"));
    const present = new Set([undefined, ...namespaces.map(({ metadata }) => metadata.name)]);
    const possible = objects
      .map((object) => cluster.scoped(object))
      .filter(({ metadata }) => present.has(metadata.namespace));
    const groups = groupBy(possible, (object) => cluster.collectionPath(object, object.metadata.namespace));
    const byKey = new Map<string, Manifest>();
    const unread: { kind: string; cause: string }[] = [];
    const read = async ({ apiVersion, kind, metadata }: Manifest): Promise<void> => {
      try {
        for (const live of await cluster.listMetadata({ apiVersion, kind }, metadata.namespace))
          byKey.set(keyOf(live), live);
      } catch (error) {
        if (!(error instanceof ApiError && /conversion webhook|storage is \(re\)initializing/.test(error.message)))
          throw error;
        unread.push({ kind, cause: error.message });
      }
    };
    await Promise.all([...groups.values()].map(([first]) => read(first)));
    return new Inventory(cluster, namespaces, byKey, unread);
  }

  /** The live object's metadata. */
  find(object: Manifest): Manifest | undefined {
    return this.byKey.get(keyOf(this.cluster.scoped(object)));
  }

  hasNamespace(name: string): boolean {
    return this.namespaces.some(({ metadata }) => metadata.name === name);
  }
}
