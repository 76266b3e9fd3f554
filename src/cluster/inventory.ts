import { cached, groupBy, keyOf, type Kind, type Manifest, PREFIX, unique } from "../manifest";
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

/** The id of the Pulumi state that holds the object. Two backends can each have a stack of the same name. */
export const STATE_ID = `${PREFIX}/state`;

/** On a claim that Pulumi has been told to leave in the cluster when it leaves the stack. */
export const RETAINED = `${PREFIX}/retained`;

/** A kind is listed whole only if the list is at most this many times as long as what is wanted of it. */
const MOST_SURPLUS = 10;

/** One request for each namespace is the way for a user who may not list the kind across the cluster. */
async function listAround(
  objects: readonly Manifest[],
  list: (kind: Kind, namespace?: string) => Promise<Manifest[]>,
): Promise<Manifest[]> {
  const [{ apiVersion, kind }] = objects;
  const namespaces = unique(objects.map(({ metadata }) => metadata.namespace));
  const inEach = async (): Promise<Manifest[]> =>
    (await Promise.all(namespaces.map((namespace) => list({ apiVersion, kind }, namespace)))).flat();
  if (namespaces.length === 1) return inEach();
  return list({ apiVersion, kind }).catch((error: unknown) => {
    if (error instanceof ApiError && error.reply.status === 403) return inEach();
    throw error;
  });
}

/** What a cluster held of a set of objects before the run, read with one request for each kind. */
export class Inventory {
  private readonly byKey = new Map<string, Manifest>();
  /** The objects of each kind that is worth listing whole, by the path of the kind. */
  private readonly listable = new Map<string, Manifest[]>();
  private readonly reads = new Map<string, Promise<Map<string, Manifest | undefined>>>();
  /** Kinds that cannot be listed while their conversion webhook is down. That must not block the run that repairs it. */
  readonly unread: { kind: string; cause: string }[] = [];

  private constructor(
    private readonly cluster: Cluster,
    readonly namespaces: readonly Manifest[],
  ) {}

  static async take(cluster: Cluster, objects: readonly Manifest[]): Promise<Inventory> {
    await cluster.discover(objects);
    const inventory = new Inventory(cluster, await cluster.listMetadata(core("Namespace")));
    const possible = objects
      .map((object) => cluster.scoped(object))
      .filter(({ metadata }) => !metadata.namespace || inventory.hasNamespace(metadata.namespace));
    const kinds = groupBy(possible, (object) => cluster.collectionPath(object));
    await Promise.all([...kinds].map(([path, wanted]) => inventory.readMetadata(path, wanted)));
    return inventory;
  }

  private async readMetadata(path: string, wanted: Manifest[]): Promise<void> {
    try {
      const all = await listAround(wanted, (kind, namespace) => this.cluster.listMetadata(kind, namespace));
      for (const live of all) this.byKey.set(keyOf(live), live);
      // A list of Secrets would bring other people's credentials into the program.
      if (wanted[0].kind !== "Secret" && all.length <= wanted.length * MOST_SURPLUS) this.listable.set(path, wanted);
    } catch (error) {
      if (!(error instanceof ApiError && /conversion webhook|storage is \(re\)initializing/.test(error.message)))
        throw error;
      this.unread.push({ kind: wanted[0].kind, cause: error.message });
    }
  }

  /** The live object's metadata. */
  find(object: Manifest): Manifest | undefined {
    return this.byKey.get(keyOf(this.cluster.scoped(object)));
  }

  /** The whole live object. Its kind is read when it is first asked for, and never again. */
  async get(object: Manifest): Promise<Manifest | undefined> {
    const { cluster } = this;
    const [path, key] = [cluster.collectionPath(object), keyOf(cluster.scoped(object))];
    const wanted = this.find(object) && this.listable.get(path);
    const read = async (): Promise<Map<string, Manifest | undefined>> => {
      if (!wanted) return new Map([[key, await cluster.get(object)]]);
      const all = await listAround(wanted, (kind, namespace) => cluster.list(kind, namespace));
      return new Map(all.map((live) => [keyOf(live), live]));
    };
    return (await cached(this.reads, wanted ? path : key, read)).get(key);
  }

  hasNamespace(name: string): boolean {
    return this.namespaces.some(({ metadata }) => metadata.name === name);
  }
}
