import { ReleaseMismatch } from "../../errors";
import { findObject, isCrd, isWebhookConfiguration, type Manifest, type V1Container } from "../../manifest";

/** The namespace that a controller with `PlacementSettings` needs to have created, as a list of none or one. */
export function namespaceToCreate(
  settings: { namespace?: string; createNamespace?: boolean; existing?: object },
  fallback: string,
): string[] {
  return settings.existing || settings.createNamespace === false ? [] : [settings.namespace ?? fallback];
}

/** The part of an install that other components rely on, and that an existing install must therefore have. */
export function crdsAndWebhooksOf(objects: readonly Manifest[]): Manifest[] {
  return objects.filter((object) => isCrd(object) || isWebhookConfiguration(object));
}

/** Fails by name when a release lacks an object that a setting must change. */
export function mustFind(objects: readonly Manifest[], kind: string, name: string): Manifest {
  const found = findObject(objects, kind, name);
  if (found) return found;
  throw new ReleaseMismatch(
    `This release has no ${kind} called ${name}, which the library must change.`,
    "Switch its component off, and install it with `overlays`.",
  );
}

export function firstContainer(objects: readonly Manifest[], deployment: string): V1Container {
  return mustFind(objects, "Deployment", deployment).spec.template.spec.containers[0];
}

export function setClaimSize(objects: readonly Manifest[], name: RegExp, size: string | undefined): void {
  for (const { kind, metadata, spec } of objects) {
    if (size && kind === "PersistentVolumeClaim" && name.test(metadata.name)) spec.resources.requests.storage = size;
  }
}

/** The workloads and claims of these names. */
export function serverOf(objects: readonly Manifest[], name: RegExp): Manifest[] {
  return objects.filter(
    ({ kind, metadata }) => /^(Deployment|StatefulSet|PersistentVolumeClaim)$/.test(kind) && name.test(metadata.name),
  );
}

export function without(objects: readonly Manifest[], name: RegExp): Manifest[] {
  return objects.filter(({ metadata }) => !name.test(metadata.name));
}
