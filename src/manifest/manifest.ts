import type { Input } from "@pulumi/pulumi";
import type { V1MutatingWebhook } from "./kubernetes";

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

export function annotate(target: { metadata?: Loose }, annotations: Record<string, Input<string | undefined>>): void {
  target.metadata ??= {};
  target.metadata.annotations = { ...target.metadata.annotations, ...annotations };
}

export function isCrd(object: Manifest): boolean {
  return object.kind === "CustomResourceDefinition";
}

export function isWebhookConfiguration(object: Manifest): boolean {
  return object.kind === "MutatingWebhookConfiguration" || object.kind === "ValidatingWebhookConfiguration";
}

export function servedVersions(crd: Manifest): string[] {
  return crd.spec.versions.filter((version: Loose) => version.served).map((version: Loose) => version.name);
}

/** A kind, with its plural where that does not follow from its name. */
export type Kind = Pick<Manifest, "apiVersion" | "kind"> & { plural?: string };

export function webhooksIn({ webhooks }: Manifest): V1MutatingWebhook[] {
  return webhooks ?? [];
}
