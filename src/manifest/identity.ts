import type { Manifest } from "./manifest";

export function groupOf(object: Pick<Manifest, "apiVersion">): string {
  return object.apiVersion.includes("/") ? object.apiVersion.split("/")[0] : "";
}

export function versionOf(object: Pick<Manifest, "apiVersion">): string {
  return object.apiVersion.slice(object.apiVersion.indexOf("/") + 1);
}

/** The name that people see: `Kind/namespace/name`, or `Kind/name`. */
export function idOf({ kind, metadata }: Manifest): string {
  return [kind, metadata.namespace, metadata.name].filter(Boolean).join("/");
}

/** Unique in a cluster. An id is not: Knative and cert-manager both have a kind called Certificate. */
export function keyOf(object: Manifest): string {
  return keyFor(groupOf(object), object.kind, object.metadata.namespace, object.metadata.name);
}

export function keyFor(group: string, kind: string, namespace: string | undefined, name: string): string {
  return `${kind}/${namespace ? `${namespace}/` : ""}${name} ${group}`;
}

/** Kustomize writes a content hash with this alphabet, which has no vowels and so spells no word. */
const KUSTOMIZE_HASH = /-[2456789bcdfghkmt]{10}$/;

/** The object's name without the suffix that kustomize derives from its content. */
export function stableName({ kind, metadata }: Manifest): string {
  return kind === "ConfigMap" || kind === "Secret" ? metadata.name.replace(KUSTOMIZE_HASH, "") : metadata.name;
}

export function stableId(object: Manifest): string {
  return idOf({ ...object, metadata: { ...object.metadata, name: stableName(object) } });
}

export function findObject(objects: readonly Manifest[], kind: string, name: string): Manifest | undefined {
  return objects.find((object) => object.kind === kind && stableName(object) === name);
}

/** Orders by code point, so that a plan is the same in every locale. */
export function compareText(left: string, right: string): number {
  return left < right ? -1 : Number(left > right);
}
