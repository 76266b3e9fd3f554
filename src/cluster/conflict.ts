import { conflictingField, immutableFieldsOf, type Manifest } from "../manifest";
import type { Reader } from "./cluster";

/** The first immutable field in which the cluster's copy of an object differs from it. A kind with none is not read. */
export async function liveConflict(cluster: Reader, object: Manifest): Promise<string | undefined> {
  if (immutableFieldsOf(object).length === 0) return undefined;
  const live = await cluster.get(object);
  return live && conflictingField(object, live);
}
