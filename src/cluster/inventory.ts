import { keyOf } from "../manifest/identity";
import { type Manifest, PREFIX } from "../manifest/manifest";
import { groupBy } from "../manifest/walk";
import { type Cluster, core } from "./cluster";

/** On every object that the library writes: `<project>/<stack>/<name of the top component>`. */
export const OWNER = `${PREFIX}/owner`;

export function ownerOf({ metadata }: Manifest): string | undefined {
  return metadata.annotations?.[OWNER];
}

/** What a cluster holds of a set of objects, read with one metadata request for each kind and namespace. */
export class Inventory {
  private constructor(
    readonly namespaces: readonly Manifest[],
    private readonly byKey: ReadonlyMap<string, Manifest>,
  ) {}

  static async take(cluster: Cluster, objects: readonly Manifest[]): Promise<Inventory> {
    const namespaces = await cluster.listMetadata(core("Namespace"));
    const present = new Set([undefined, ...namespaces.map(({ metadata }) => metadata.name)]);
    const possible = objects.filter(({ metadata }) => present.has(metadata.namespace));
    const groups = groupBy(possible, (object) => cluster.collectionPath(object, object.metadata.namespace));
    const lists = await Promise.all([...groups.values()].map(([first]) => listIfServing(cluster, first)));
    return new Inventory(namespaces, new Map(lists.flat().map((live) => [keyOf(live), live])));
  }

  /** The live object's metadata. */
  find(object: Manifest): Manifest | undefined {
    return this.byKey.get(keyOf(object));
  }

  hasNamespace(name: string): boolean {
    return this.namespaces.some(({ metadata }) => metadata.name === name);
  }
}

/** A kind whose conversion webhook is down cannot be listed, and that must not block the run that repairs it. */
async function listIfServing(cluster: Cluster, { apiVersion, kind, metadata }: Manifest): Promise<Manifest[]> {
  try {
    return await cluster.listMetadata({ apiVersion, kind }, metadata.namespace);
  } catch (error) {
    if (/conversion webhook|storage is \(re\)initializing/.test(String(error))) return [];
    throw error;
  }
}
