import { isDeepStrictEqual } from "node:util";
import { KubeflowError } from "../errors";
import { stableName } from "./identity";
import type { V1Container, V1PodSpec } from "./kubernetes";
import { isCrd, type Loose, type Manifest } from "./manifest";
import { containersOf, podTemplateOf } from "./pods";
import { isPlainObject, visitHolders } from "./walk";
import { toEmbeddedYaml } from "./yaml";
import { parseDocuments } from "./yaml-reader";

/** One thing that becomes a pod, or part of one. Changes to it are changes to its object. */
export interface PodSource {
  /** Absent where only a container is described, which a controller adds to pods of its own making. */
  readonly spec?: V1PodSpec;
  readonly containers: readonly V1Container[];
  /** True for a built-in workload's own pods. False for a template, from which a controller later makes pods for users. */
  readonly isWorkload: boolean;
}

type Visitor = (source: PodSource) => void;

/** Entries of ConfigMaps that describe pods without a list of containers, by `<ConfigMap>/<key>`. */
export type PodFiles = Readonly<Record<string, "spec" | "container">>;

/** Visits every pod spec and container spec in an object: a workload's, a custom resource's, or a ConfigMap's files'. */
export function visitPodSources(object: Manifest, visit: Visitor, podFiles: PodFiles = {}): void {
  const workload = podTemplateOf(object)?.spec;
  if (workload) visit({ spec: workload, containers: containersOf(workload), isWorkload: true });
  else if (object.kind === "ConfigMap") visitFiles(object, visit, podFiles);
  else if (!isCrd(object)) visitTemplates(object.spec, visit);
}

function visitTemplates(data: unknown, visit: Visitor): void {
  visitHolders(data, (holder) => {
    if (Array.isArray(holder.containers)) visit({ spec: holder, containers: containersOf(holder), isWorkload: false });
    if (isPlainObject(holder.container) && holder.container.image)
      visit({ containers: [holder.container], isWorkload: false });
  });
}

function visitFiles(configMap: Manifest, visit: Visitor, podFiles: PodFiles): void {
  const files: Record<string, unknown> = configMap.data ?? {};
  for (const [key, text] of Object.entries(files)) {
    if (typeof text !== "string") continue;
    const partial = podFiles[`${stableName(configMap)}/${key}`];
    // A Go template, such as a sidecar injector's, would not survive being written back as data.
    if (!partial && (!/\bcontainers"? *:/.test(text) || text.includes("{{") || /\.(py|sh)$/.test(key))) continue;
    const data = dataOf(text, key);
    if (!data) continue;
    const before = structuredClone(data);
    if (partial === "container") visit({ containers: [data], isWorkload: false });
    else if (partial)
      visit({ spec: data.spec ?? (data.spec = {}), containers: containersOf(data.spec), isWorkload: false });
    else visitTemplates(data, visit);
    if (isDeepStrictEqual(data, { ...(partial === "spec" && { spec: {} }), ...before })) continue;
    files[key] = text.trimStart().startsWith("{") ? JSON.stringify(data, null, 2) : toEmbeddedYaml(data);
  }
}

/** Undefined for an entry that is not one map in YAML or JSON, since a ConfigMap may hold a file of any kind. */
function dataOf(text: string, key: string): Loose {
  try {
    const documents = parseDocuments(text, key).map(({ toData }) => toData());
    return documents.length === 1 && isPlainObject(documents[0]) ? documents[0] : undefined;
  } catch (error) {
    if (error instanceof KubeflowError) return undefined;
    throw error;
  }
}
