import type { Site } from "../config/component-schema";
import type { Installation } from "../engine/installation";
import { groupOf } from "../manifest/identity";
import { isDefinition, type Loose, type Manifest } from "../manifest/manifest";
import { unique } from "../manifest/walk";

/** What a component gives to those that need it. Pass it, or the component itself, as a prerequisite. */
export interface Provides {
  /** The namespaces that it creates or lives in. */
  readonly namespaces: readonly string[];
  /** The kinds that it defines, as `Kind.group`. */
  readonly kinds: readonly string[];
  /** The names of its webhooks. */
  readonly webhooks: readonly string[];
  /** The names of its ClusterIssuers. */
  readonly issuers: readonly string[];
  /** Its Istio Gateways, as `namespace/name`. */
  readonly gateways: readonly string[];
}

/** A component, its `provides`, or the result of a component's `existing`. */
export type Prerequisite = Provides | { readonly provides: Provides };

/** What stands behind a handle: an installation of this stack, or the description of somebody else's. */
export type Backing = { installation: Installation } | { existing: Site };

/** A handle holds names only, so that it can be printed or exported. */
const BACKINGS = new WeakMap<Provides, Backing>();

export function providesOf(objects: readonly Manifest[], backing: Backing): Provides {
  const list = (pick: (object: Manifest) => string[] | string | false | undefined): readonly string[] =>
    Object.freeze(unique(objects.flatMap((object) => pick(object) || [])).sort());
  const provides = Object.freeze({
    namespaces: list(({ kind, metadata }) => (kind === "Namespace" ? metadata.name : metadata.namespace)),
    kinds: list((object) => isDefinition(object) && `${object.spec.names.kind}.${object.spec.group}`),
    webhooks: list(({ webhooks }) => webhooks?.map((webhook: Loose) => webhook.name)),
    issuers: list(({ kind, metadata }) => kind === "ClusterIssuer" && metadata.name),
    gateways: list(
      (object) =>
        object.kind === "Gateway" &&
        groupOf(object) === "networking.istio.io" &&
        `${object.metadata.namespace}/${object.metadata.name}`,
    ),
  });
  BACKINGS.set(provides, backing);
  return provides;
}

export function backingOf(value: unknown): Backing | undefined {
  if (typeof value !== "object" || value === null) return undefined;
  return BACKINGS.get(value as Provides) ?? BACKINGS.get((value as { provides: Provides }).provides);
}
