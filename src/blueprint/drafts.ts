import { definitionOf } from "../catalog/components";
import { Credentials } from "../catalog/credentials";
import type { Context, Draft } from "../catalog/definition";
import type { Upstream } from "../catalog/upstream";
import type { ComponentKey, OverlaySource, Site } from "../config/component-schema";
import { isSystemNamespace, Kinds } from "../manifest/kinds";
import type { Manifest } from "../manifest/manifest";
import type { Sourced } from "../manifest/sourced";
import { unique } from "../manifest/walk";
import { checkManifest } from "../manifest/yaml";
import { fromYaml, readLocal } from "../source/local";
import { settleNamespace } from "../transform/normalise";
import type { Request } from "./blueprint";
import { keysOf } from "./site";

export interface Drafts {
  /** By component. */
  readonly drafts: Map<string, Draft>;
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
    add(`overlays.${name}`, { objects: readOverlay(source, `overlays.${name}`).map((each) => upstream.adopt(each)) });
  }

  for (const key of keys) definitionOf(key).check?.(request.site[key]!, context);

  const kinds = new Kinds(earlier);
  for (const [component, { objects, external = [] }] of drafts) {
    const fallback = overlays[component.replace(/^overlays\./, "")]?.namespace ?? "default";
    for (const object of [...objects, ...external]) settleNamespace(object, kinds, fallback);
  }
  return { drafts, site, credentials };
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
  if (path !== undefined) return readLocal(path, `${setting}.path`);
  if (yaml !== undefined) return fromYaml(yaml, `${setting}.yaml`);
  return objects.map((object, at) => {
    const where = `${setting}.objects[${at}]`;
    return { object: checkManifest(object, where), where: () => where };
  });
}
