/** Manifests hold kinds that no type describes, so everything below `metadata` is loosely typed. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type Loose = any;

export interface Metadata {
  name: string;
  namespace?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  [field: string]: Loose;
}

/** One Kubernetes object. */
export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  [field: string]: Loose;
}

/** The prefix of every annotation that this library writes. */
export const PREFIX = "pulumi-kubeflow";

/** Marks a manifest that sets some fields of an object which a controller makes. It is applied, and never deleted. */
export const PARTIAL = `${PREFIX}/partial`;

export function isPartial({ metadata }: Manifest): boolean {
  return metadata.annotations?.[PARTIAL] === "true";
}

export function annotate(target: { metadata?: Loose }, annotations: Record<string, string>): void {
  target.metadata ??= {};
  target.metadata.annotations = { ...target.metadata.annotations, ...annotations };
}

export function isDefinition(object: Manifest): boolean {
  return object.kind === "CustomResourceDefinition";
}

export function isWebhookConfiguration(object: Manifest): boolean {
  return object.kind === "MutatingWebhookConfiguration" || object.kind === "ValidatingWebhookConfiguration";
}

export function servedVersions(definition: Manifest): string[] {
  return definition.spec.versions.filter((version: Loose) => version.served).map((version: Loose) => version.name);
}
