import type { Input } from "@pulumi/pulumi";
import type { V1CustomResourceDefinitionVersion, V1MutatingWebhook, V1ObjectMeta } from "./kubernetes";

/** Parsed YAML or JSON of any shape. Code that knows which part of an object it has uses the client's type for it. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type Loose = any;

export interface Metadata extends Pick<V1ObjectMeta, "uid" | "finalizers" | "ownerReferences" | "managedFields"> {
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

/** Marks a manifest that sets some fields of an object which a controller makes. */
export const PARTIAL = `${PREFIX}/partial`;

export function isPartial({ metadata }: Manifest): boolean {
  return metadata.annotations?.[PARTIAL] === "true";
}

export function annotate(
  target: { metadata?: { annotations?: object } },
  annotations: Record<string, Input<string | undefined>>,
): void {
  target.metadata ??= {};
  target.metadata.annotations = { ...target.metadata.annotations, ...annotations };
}

export function isCrd(object: Manifest): boolean {
  return object.kind === "CustomResourceDefinition";
}

export function isLoadBalancer({ kind, spec }: Manifest): boolean {
  return kind === "Service" && spec?.type === "LoadBalancer";
}

export function isWebhookConfiguration(object: Manifest): boolean {
  return object.kind === "MutatingWebhookConfiguration" || object.kind === "ValidatingWebhookConfiguration";
}

export function crdVersionsOf(crd: Manifest | undefined): V1CustomResourceDefinitionVersion[] {
  return crd?.spec.versions ?? [];
}

export function servedVersions(crd: Manifest): string[] {
  return crdVersionsOf(crd).flatMap(({ name, served }) => (served ? name : []));
}

/** A kind, with its plural where that does not follow from its name. */
export type Kind = Pick<Manifest, "apiVersion" | "kind"> & { plural?: string };

export function webhooksIn({ webhooks }: Manifest): V1MutatingWebhook[] {
  return webhooks ?? [];
}

export interface Sourced {
  readonly object: Manifest;
  /** The file and line that it came from. A function, because finding them is slow and only an error needs them. */
  readonly where: () => string;
}
