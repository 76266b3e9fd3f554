import { KubeflowError, messageOf } from "../errors";
import type { Manifest } from "../manifest/manifest";
import { toYaml } from "../manifest/yaml";
import { kustomizeFiles } from "./kustomize";

/** Applies a strategic-merge patch (a map) or a JSON patch (a list) to each object. Kustomize knows the merge keys. */
export function applyPatch(objects: readonly Manifest[], patch: object, label: string): Manifest[] {
  const files = new Map(objects.map((object, at) => [`${at}.yaml`, toYaml(object)]));
  const resources = [...files.keys()];
  const named = (object: Manifest): object => {
    const { metadata, ...rest } = patch as Partial<Manifest>;
    return {
      apiVersion: object.apiVersion,
      kind: object.kind,
      ...rest,
      metadata: { ...metadata, name: object.metadata.name },
    };
  };
  const kinds = new Map(objects.map((object) => [object.kind, object]));
  const patches = [...kinds].map(([kind, object]) => ({
    target: { kind },
    patch: toYaml(Array.isArray(patch) ? patch : named(object)),
  }));
  files.set("kustomization.yaml", toYaml({ resources, patches, sortOptions: { order: "fifo" } }));
  try {
    return kustomizeFiles(files, ".", label).map((object) => withoutNulled(object, patch));
  } catch (error) {
    // Kustomize's message can quote the patch and the object.
    if (!kinds.has("Secret") || !messageOf(error).startsWith("kustomize cannot")) throw error;
    throw new KubeflowError(
      `kustomize cannot build ${label}.`,
      "Check the patch's paths. The reason is withheld, as it may quote a secret.",
    );
  }
}

/** A null removes a label or an annotation, as it does in kubectl. Kustomize would write the text "null" there. */
function withoutNulled(object: Manifest, { metadata }: Partial<Manifest>): Manifest {
  for (const field of ["labels", "annotations"] as const) {
    for (const [key, value] of Object.entries(metadata?.[field] ?? {}))
      if (value === null) delete object.metadata[field]?.[key];
    if (Object.keys(object.metadata[field] ?? {}).length === 0) delete object.metadata[field];
  }
  return object;
}
