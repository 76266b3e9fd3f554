import { groupBy, keyOf, type Kind, type Manifest, PREFIX, unique } from "../manifest";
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

/** A kind's objects in these namespaces, and perhaps in others. A user who may not list it across the cluster asks in each. */
export async function listAround(
  namespaces: readonly (string | undefined)[],
  list: (namespace?: string) => Promise<Manifest[]>,
): Promise<Manifest[]> {
  const inEach = async (): Promise<Manifest[]> =>
    (await Promise.all(namespaces.map((namespace) => list(namespace)))).flat();
  if (namespaces.length <= 1) return inEach();
  return list().catch((error: unknown) => {
    if (error instanceof ApiError && error.reply.status === 403) return inEach();
    throw error;
  });
}

/** What a cluster held of a set of objects before the run. */
export class Inventory {
  private readonly byKey: Map<string, Manifest>;

  /** `unread` lists the kinds whose conversion webhook is down, which must not block the run that repairs it. */
  constructor(
    live: readonly Manifest[],
    readonly namespaces: readonly Manifest[] = [],
    readonly unread: readonly { kind: string; cause: string }[] = [],
    private readonly scoped = (object: Manifest): Manifest => object,
  ) {
    this.byKey = new Map(live.map((each) => [keyOf(each), each]));
  }

  static async take(cluster: Cluster, objects: readonly Manifest[]): Promise<Inventory> {
    await cluster.discover(objects);
    const namespaces = await cluster.listMetadata(core("Namespace"));
    const names = new Set(namespaces.map(({ metadata }) => metadata.name));
    const scoped = (object: Manifest): Manifest => cluster.scoped(object);
    const possible = objects.map(scoped).filter(({ metadata }) => !metadata.namespace || names.has(metadata.namespace));
    const unread: { kind: string; cause: string }[] = [];
    const lists = [...groupBy(possible, (object) => cluster.collectionPath(object)).values()].map((wanted) =>
      readKind(cluster, wanted).catch((error: unknown) => {
        if (!(error instanceof ApiError && /conversion webhook|storage is \(re\)initializing/.test(error.message)))
          throw error;
        unread.push({ kind: wanted[0].kind, cause: error.message });
        return [];
      }),
    );
    return new Inventory((await Promise.all(lists)).flat(), namespaces, unread, scoped);
  }

  /** The live object, which is whole if it was asked for. Of others of the same kinds, only the metadata is certain. */
  find(object: Manifest): Manifest | undefined {
    return this.byKey.get(keyOf(this.scoped(object)));
  }

  hasNamespace(name: string): boolean {
    return this.namespaces.some(({ metadata }) => metadata.name === name);
  }
}

/** Reads the metadata of one kind, and then the wanted objects whole. */
async function readKind(cluster: Cluster, wanted: readonly Manifest[]): Promise<Manifest[]> {
  const kind: Kind = { apiVersion: wanted[0].apiVersion, kind: wanted[0].kind };
  const namespaces = unique(wanted.map(({ metadata }) => metadata.namespace));
  const all = await listAround(namespaces, (namespace) => cluster.listMetadata(kind, namespace));
  const keys = new Set(wanted.map(keyOf));
  const present = all.filter((live) => keys.has(keyOf(live)));
  // A list of Secrets would bring other people's credentials into the program.
  if (present.length > 0 && kind.kind !== "Secret" && all.length <= wanted.length * MOST_SURPLUS)
    return listAround(namespaces, (namespace) => cluster.list(kind, namespace));
  const whole = await Promise.all(present.map((live) => cluster.get(live)));
  return [...all.filter((live) => !keys.has(keyOf(live))), ...whole.filter((live) => live !== undefined)];
}
