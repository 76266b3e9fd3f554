import { KubeflowError, messageOf } from "../errors";
import { type Manifest, toYaml } from "../manifest";
import { kustomizeFiles } from "./kustomize";

/** An object, and the strategic-merge patches (maps) and JSON patches (lists) to apply to it in order. */
export interface Patching {
  readonly object: Manifest;
  readonly patches: readonly object[];
}

/** Kustomize is slow to start, and its time grows with the square of the number of objects. */
const BATCH = 60;

/** Returns the patched objects, in order. Kustomize does the work, because it knows the merge keys. */
export function applyPatches(work: readonly Patching[], label: string): Manifest[] {
  const starts = Array.from({ length: Math.ceil(work.length / BATCH) }, (_, at) => at * BATCH);
  return starts.flatMap((start) => applyBatch(work.slice(start, start + BATCH), label));
}

function applyBatch(work: readonly Patching[], label: string): Manifest[] {
  // Each object gets a kustomization of its own, so that its patches need not search for it.
  const files = new Map(
    work.flatMap(({ object, patches }, at): [string, string][] => {
      const entries = patches.map((patch) => ({
        target: { name: ".*" },
        patch: toYaml(Array.isArray(patch) ? patch : addressedTo(object, patch)),
      }));
      return [
        [`${at}/object.yaml`, toYaml(object)],
        [`${at}/kustomization.yaml`, toYaml({ resources: ["object.yaml"], patches: entries })],
      ];
    }),
  );
  files.set("kustomization.yaml", toYaml({ resources: work.map((_, at) => `${at}`), sortOptions: { order: "fifo" } }));
  let results: Manifest[];
  try {
    results = kustomizeFiles(files, ".", label);
  } catch (error) {
    if (!messageOf(error).startsWith("kustomize cannot")) throw error;
    throw new KubeflowError(`kustomize cannot build ${label}.`, causeIn(messageOf(error)));
  }
  if (results.length !== work.length)
    throw new KubeflowError(
      `kustomize cannot build ${label}.`,
      "It drops an object. To remove one, write `$patch: delete`.",
    );
  return results.map((result, at) => withoutNulled(result, work[at].patches));
}

function addressedTo(
  { apiVersion, kind, metadata: { name } }: Manifest,
  { metadata, ...rest }: Partial<Manifest>,
): object {
  return { apiVersion, kind, ...rest, metadata: { ...metadata, name } };
}

/** Kustomize's message can quote the patch and the object, so only the parts that name a path or a key are passed on. */
function causeIn(message: string): string {
  const known =
    /\w+ operation does not apply: doc is missing (?:path|key|from path|destination path): "?[\w./~-]+"?|testing value [\w./~-]+ failed|Unable to remove nonexistent key: [\w./~-]+|Unable to access invalid index: \d+|no merge key found|wrong node kind|already registered id|unknown patch strategy/i;
  const cause = known.exec(message)?.[0];
  return `${cause ? `It says: ${cause}. ` : ""}Check the patch's paths, operations and indentation against \`pulumi-kubeflow render\`.`;
}

/** A null removes a label or an annotation, as it does in kubectl. Kustomize would write the text "null" there. */
function withoutNulled(object: Manifest, patches: readonly Partial<Manifest>[]): Manifest {
  for (const field of ["labels", "annotations"] as const) {
    const present = object.metadata[field] ?? {};
    const last = Object.assign({}, ...patches.map(({ metadata }) => metadata?.[field]));
    for (const key of Object.keys(present)) if (last[key] === null && present[key] === "null") delete present[key];
    if (Object.keys(present).length === 0) delete object.metadata[field];
  }
  return object;
}
