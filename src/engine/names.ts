import { resourceIdOf } from "../blueprint/duplicates";
import { groupOf, isPartial, type Manifest, PREFIX, versionOf } from "../manifest";
import type { Owned } from "../plan/model";

export const STASH = "pulumi:index:Stash";

export const HASHED_CRD = "pulumi-nodejs:dynamic/kubeflow:CustomResourceDefinition";

export function tokenOf({ className }: { className: string }): string {
  return `kubeflow:index:${className}`;
}

/** The provider's `Patch` types apply some fields of an object, and on a delete give up only those. */
export function typeOf(object: Manifest, version = versionOf(object)): string {
  return `kubernetes:${groupOf(object) || "core"}/${version}:${object.kind}${isPartial(object) ? "Patch" : ""}`;
}

/** It starts with the component's name, which lets Pulumi carry a component's alias over to its children. */
export function nameOf(componentName: string, entry: Owned): string {
  return `${componentName}/${resourceIdOf(entry).replaceAll("::", ":%3A")}`;
}

/** On every object: the id of the class that holds it, from which a later run learns that it has moved. */
export const COMPONENT = `${PREFIX}/component`;

export interface Urn {
  /** The stack and the project. */
  prefix: string;
  types: string;
  name: string;
}

export function parseUrn(urn: string): Urn {
  const [stack, project, types, ...name] = urn.split("::");
  return { prefix: `${stack}::${project}`, types, name: name.join("::") };
}
