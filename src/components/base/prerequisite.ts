import type { EnabledComponents } from "../../blueprint/spec";
import type { Installation } from "../../engine/installation";
import { groupOf, isCrd, type Manifest, unique, webhooksIn } from "../../manifest";

/** The id of a component, or of one of Trainer's parts. As a type argument it stands for all of them. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type AnyComponent = any;

declare const SUPPLIES: unique symbol;

/** What a component gives to those that need it. Pass it, or the component itself, as a prerequisite. */
export interface Provides<Id extends string = AnyComponent> {
  /** Only for the compiler: the components that this may stand for, which are itself and its own prerequisites. */
  readonly [SUPPLIES]?: (id: Id) => void;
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
export type Prerequisite<Id extends string = AnyComponent> = Provides<Id> | { readonly provides: Provides<Id> };

/** What stands behind a handle: an installation of this stack, or the description of somebody else's. */
export type HandleSource = { installation: Installation } | { existing: EnabledComponents };

/** A handle holds names only, so that it can be printed or exported. */
const SOURCES = new WeakMap<object, HandleSource>();

export function providesOf(objects: readonly Manifest[], source: HandleSource): Provides {
  const list = (pick: (object: Manifest) => string[] | string | false | undefined): readonly string[] =>
    Object.freeze(unique(objects.flatMap((object) => pick(object) || [])).sort());
  const provides = Object.freeze({
    namespaces: list(({ kind, metadata }) => (kind === "Namespace" ? metadata.name : metadata.namespace)),
    kinds: list((object) => isCrd(object) && `${object.spec.names.kind}.${object.spec.group}`),
    webhooks: list((object) => webhooksIn(object).map(({ name }) => name)),
    issuers: list(({ kind, metadata }) => kind === "ClusterIssuer" && metadata.name),
    gateways: list(
      (object) =>
        object.kind === "Gateway" &&
        groupOf(object) === "networking.istio.io" &&
        `${object.metadata.namespace}/${object.metadata.name}`,
    ),
  });
  SOURCES.set(provides, source);
  return provides;
}

export function sourceOfHandle(value: unknown): HandleSource | undefined {
  if (typeof value !== "object" || value === null) return undefined;
  return SOURCES.get(value) ?? SOURCES.get(Reflect.get(value, "provides"));
}
