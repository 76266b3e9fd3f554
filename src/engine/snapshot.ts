import type { Survey } from "../cluster/preflight";
import type { Root, Urn } from "./names";

/** All that is known of the cluster and the stack before the first write. Deciding reads nothing else. */
export interface Snapshot extends Survey {
  readonly root: Root;
  readonly owner: string;
  /** The URN of each class's resource, by the class's id. */
  readonly parents: ReadonlyMap<string, Urn>;
  /** Whether the root has `dependsOn`, whose resources may not exist yet in a preview. */
  readonly awaitsOthers: boolean;
  /** Why the cluster could not be asked at all. */
  readonly unreachable?: string;
  /** The names of the pull secrets in the settings, as far as they are known. */
  readonly pullSecrets: readonly string[];
}
