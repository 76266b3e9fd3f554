import type { Common } from "../config/common-schema";
import type { ComponentKey, Settings, Site } from "../config/component-schema";
import { KubeflowError } from "../errors";
import { findObject } from "../manifest/identity";
import { isDefinition, isWebhookConfiguration, type Loose, type Manifest } from "../manifest/manifest";
import type { Credentials } from "./credentials";
import type { Integration } from "./integrations";
import type { Upstream } from "./upstream";

export type TrainerPart = "crds" | "manager" | "runtimes";

export interface Context {
  readonly common: Common;
  /** The components being built, and those that they were given as prerequisites. */
  readonly site: Site;
  readonly upstream: Upstream;
  readonly credentials: Credentials;
  /** The objects of the components that come earlier. */
  readonly earlier: readonly Manifest[];
  readonly trainerParts: readonly TrainerPart[];
}

/** Objects that are not in the namespace where the release puts them. Their resources are still named after that one. */
export interface Move {
  readonly objects: readonly Manifest[];
  readonly from: string;
  readonly to: string;
  /** The user did not ask for the move, so a stack that already has them in `from` keeps them there. */
  readonly mayStay: boolean;
}

export interface Draft {
  readonly objects: Manifest[];
  /** Those of `objects` that the user wrote. */
  readonly usersOwn?: readonly Manifest[];
  /** Those of `objects` that are only defaults. One goes if an overlay has the same object, or another LimitRange. */
  readonly defaults?: readonly Manifest[];
  readonly moved?: Move;
  /** What somebody else's install must provide. It is verified before use. */
  readonly external?: Manifest[];
  /** Objects that only the owner of an existing mesh may add. They are printed, never written. */
  readonly requests?: Manifest[];
  readonly warnings?: string[];
  /** The integrations that this component's controller watches. */
  readonly watches?: Integration[];
}

/** What a component installs, as a pure function of its settings and upstream's files. */
export interface Definition<Key extends ComponentKey> {
  requires?(settings: Settings<Key>): ComponentKey[];
  /** Shared namespaces that it lives in, for `Namespaces` to create. */
  homes?(settings: Settings<Key>, site: Site): string[];
  build(settings: Settings<Key>, context: Context): Draft;
  /** Throws if its settings clash with other objects. By now `earlier` holds those of every component and overlay. */
  check?(settings: Settings<Key>, context: Context): void;
}

/** A component that upstream's objects describe fully. */
export function asShipped<Key extends ComponentKey>(key: Key, ...requires: ComponentKey[]): Definition<Key> {
  return {
    requires: () => requires,
    homes: () => ["kubeflow"],
    build: (_, { upstream }) => ({ objects: upstream.objectsOf(key) }),
  };
}

export function homeOf(
  settings: { namespace?: string; createNamespace?: boolean; existing?: object },
  fallback: string,
): string[] {
  return settings.existing || settings.createNamespace === false ? [] : [settings.namespace ?? fallback];
}

/** The part of an install that others can rely on. */
export function contractOf(objects: readonly Manifest[]): Manifest[] {
  return objects.filter((object) => isDefinition(object) || isWebhookConfiguration(object));
}

/** Fails by name when a release lacks an object that a setting must change. */
export function mustFind(objects: readonly Manifest[], kind: string, name: string): Manifest {
  const found = findObject(objects, kind, name);
  if (found) return found;
  throw new KubeflowError(
    `This release has no ${kind} called ${name}, which the library must change.`,
    "Switch its component off, and install it with `overlays`.",
  );
}

export function firstContainer(objects: readonly Manifest[], deployment: string): Loose {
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
