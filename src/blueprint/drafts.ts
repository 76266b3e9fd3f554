import { definitionOf } from "../catalog/components";
import { Credentials } from "../catalog/credentials";
import type { Context, Draft } from "../catalog/definition";
import type { Upstream } from "../catalog/upstream";
import type { ComponentKey, OverlaySource, Site } from "../config/component-schema";
import { keyOf } from "../manifest/identity";
import { isSystemNamespace, Kinds } from "../manifest/kinds";
import type { Manifest } from "../manifest/manifest";
import { escapePlaceholders, fill } from "../manifest/placeholder";
import type { Sourced } from "../manifest/sourced";
import { unique } from "../manifest/walk";
import { checkManifest } from "../manifest/yaml";
import type { Owned } from "../plan/model";
import { fromYaml, readLocal } from "../source/local";
import { settleNamespace } from "../transform/normalise";
import type { Request } from "./blueprint";
import { keysOf } from "./site";

export interface Drafts {
  /** By component. */
  readonly drafts: Map<string, Draft>;
  /** The objects of all the drafts. */
  readonly entries: Owned[];
  readonly site: Site;
  readonly credentials: Credentials;
}

/** Builds each component's objects, and the namespaces that they share. */
export function draftAll(request: Request, upstream: Upstream): Drafts {
  const { common, precedent, overlays = {}, trainerParts = ["crds", "manager", "runtimes"] } = request;
  const site = { ...precedent?.site, ...request.site };
  const earlier = (precedent?.steps ?? []).map(({ object }) => object);
  const credentials = new Credentials();
  const context: Context = { common, site, upstream, credentials, earlier, trainerParts };
  const drafts = new Map<string, Draft>();
  const add = (component: string, draft: Draft): void => {
    drafts.set(component, draft);
    earlier.push(...draft.objects, ...(draft.external ?? []));
  };

  const keys = keysOf(request.site);
  for (const key of keys) {
    const draft = definitionOf(key).build(request.site[key]!, context);
    add(key, request.describedOnly?.includes(key) ? { objects: [], external: draft.external } : draft);
  }
  const unknown = (request.wholeRelease ? upstream.unknownOverlays() : []).flatMap((path) => {
    const objects = upstream.overlay(path);
    add(`overlays.${path}`, { objects });
    return objects;
  });
  const names = trainerParts.includes("manager")
    ? sharedNamespaces(
        keys.filter((key) => !request.describedOnly?.includes(key)),
        site,
        earlier,
        unknown,
      )
    : [];
  if (names.length > 0)
    add("namespaces", definitionOf("namespaces").build({ names, mesh: site.istio !== undefined }, context));
  for (const [name, source] of Object.entries(overlays)) {
    const objects = readOverlay(source, `overlays.${name}`).map((each) => upstream.adopt(each));
    add(`overlays.${name}`, { objects, usersOwn: objects });
  }

  for (const key of keys) definitionOf(key).check?.(request.site[key]!, context);

  const kinds = new Kinds(earlier);
  const entries = [...drafts].flatMap(([component, draft]) =>
    entriesOf(component, draft, kinds, overlays[component.replace(/^overlays\./, "")]?.namespace),
  );
  return { drafts, entries: withoutOverridden(entries, [...drafts.values()]), site, credentials };
}

/** `namespace` is where an overlay puts the objects that name none. */
function entriesOf(component: string, draft: Draft, kinds: Kinds, namespace: string | undefined): Owned[] {
  const { objects, external = [], moved } = draft;
  const usersOwn = new Set(draft.usersOwn);
  for (const object of [...objects, ...external]) settleNamespace(object, kinds, namespace ?? "default");
  const own = objects.map((object): Owned => {
    const hasAssumedNamespace =
      Boolean(namespace) && !object.metadata.namespace && kinds.isNamespaced(object) === undefined;
    if (hasAssumedNamespace) object.metadata.namespace = namespace;
    const formerNamespace = object.metadata.namespace && moved?.objects.includes(object) ? moved.from : undefined;
    return { object, component, isUsers: usersOwn.has(object), hasAssumedNamespace, formerNamespace };
  });
  return [...own, ...external.map((object) => ({ object, component, external: true }))];
}

function withoutOverridden(entries: readonly Owned[], drafts: readonly Draft[]): Owned[] {
  // Two LimitRanges would each apply their defaults, in no fixed order.
  const roleOf = (object: Manifest): string =>
    object.kind === "LimitRange" ? `${object.metadata.namespace}` : keyOf(object);
  const taken = new Set(entries.filter(({ isUsers }) => isUsers).map(({ object }) => roleOf(object)));
  const overridden = new Set(
    drafts.flatMap(({ defaults = [] }) => defaults).filter((object) => taken.has(roleOf(object))),
  );
  return entries.filter(({ object }) => !overridden.has(object));
}

function sharedNamespaces(
  keys: ComponentKey[],
  site: Site,
  objects: readonly Manifest[],
  unknown: readonly Manifest[],
): string[] {
  const homes = keys.flatMap((key) => definitionOf(key).homes?.(site[key]!, site) ?? []);
  const declared = objects.filter(({ kind }) => kind === "Namespace").map(({ metadata }) => metadata.name);
  const used = ["kubeflow", "kubeflow-system"].filter((name) =>
    unknown.some(({ metadata }) => metadata.namespace === name),
  );
  return unique([...homes, ...used]).filter((name) => !declared.includes(name) && !isSystemNamespace(name));
}

function readOverlay({ path, yaml, objects = [] }: OverlaySource, setting: string): Sourced[] {
  // YAML can spell any character as an escape sequence, so its text is made safe only once it has been parsed.
  const asText = ({ object, where }: Sourced): Sourced => ({ object: escapePlaceholders(object), where });
  if (path !== undefined) return readLocal(path, `${setting}.path`).map(asText);
  if (yaml !== undefined) return fromYaml(String(fill(yaml)), `${setting}.yaml`).map(asText);
  return objects.map((object, at) => {
    const where = `${setting}.objects[${at}]`;
    return { object: checkManifest(object, where), where: () => where };
  });
}
