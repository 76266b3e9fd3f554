import { type Manifest, podTemplateOf, referencesOf } from "../../manifest";
import { type Need, preferred, required, type Rule } from "../rule";

/** A pod cannot start without what it mounts or reads, nor a claim bind without its class. */
export const configurationBeforeWorkload: Rule = (object, index) => {
  const { namespace } = object.metadata;
  const named = (group: string, kind: string, name: string | undefined): Need[] =>
    index.get(group, kind, undefined, name).map((found) => required(found, `is its ${kind}`));
  const storageOf = (claim: Manifest): Need[] => [
    ...named("storage.k8s.io", "StorageClass", claim.spec?.storageClassName),
    ...named("", "PersistentVolume", claim.spec?.volumeName),
  ];
  if (object.kind === "PersistentVolumeClaim") return storageOf(object);
  const spec = podTemplateOf(object)?.spec;
  if (!spec) return [];
  return [
    ...referencesOf(spec).flatMap(({ kind, name, use, optional }) =>
      index
        .get("", kind, namespace, name)
        .map((found) => (optional ? preferred : required)(found, `is what it ${use}`)),
    ),
    ...named("scheduling.k8s.io", "PriorityClass", spec.priorityClassName),
    ...named("node.k8s.io", "RuntimeClass", spec.runtimeClassName),
    ...(object.spec.volumeClaimTemplates ?? []).flatMap(storageOf),
  ];
};
