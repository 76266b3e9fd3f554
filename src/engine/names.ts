import { resourceIdOf } from "../blueprint/duplicates";
import { trainerPartOf } from "../catalog/components/trainer";
import { groupOf, versionOf } from "../manifest/identity";
import { isPartial, type Manifest, PREFIX } from "../manifest/manifest";
import type { Owned } from "../plan/model";

/**
 * The class of each place that a component can have in an installation. URNs are made from these names, and a changed
 * URN deletes a live object, so none may ever change.
 */
export const SLOTS = {
  kubeflow: "Kubeflow",
  namespaces: "Namespaces",
  certManager: "CertManager",
  istio: "Istio",
  gateway: "Gateway",
  dex: "Dex",
  oauth2Proxy: "OAuth2Proxy",
  jobset: "JobSet",
  trainer: "Trainer",
  "trainer-crds": "TrainerCrds",
  "trainer-manager": "TrainerManager",
  "trainer-runtimes": "TrainingRuntimes",
  kuberay: "KubeRay",
  trainingOperator: "TrainingOperator",
  sparkOperator: "SparkOperator",
  knative: "Knative",
  kserve: "KServe",
  pipelines: "Pipelines",
  katib: "Katib",
  notebooks: "Notebooks",
  tensorboards: "Tensorboards",
  volumes: "Volumes",
  kueue: "Kueue",
  profiles: "Profiles",
  dashboard: "Dashboard",
  modelRegistry: "ModelRegistry",
  overlays: "Overlay",
} as const;

export type Slot = keyof typeof SLOTS;

export const STASH = "pulumi:index:Stash";

export function tokenOf(slot: Slot): string {
  return `kubeflow:index:${SLOTS[slot]}`;
}

/** All overlays share one slot, so that renaming one, or moving an object between two, changes no URN. */
export function slotOf({ component, object }: Owned): Slot {
  if (component === "trainer") return `trainer-${trainerPartOf(object)}`;
  return component.startsWith("overlays.") ? "overlays" : (component as Slot);
}

/** The provider's `Patch` types apply some fields of an object, and on a delete give up only those. */
export function typeOf(object: Manifest, version = versionOf(object)): string {
  return `kubernetes:${groupOf(object) || "core"}/${version}:${object.kind}${isPartial(object) ? "Patch" : ""}`;
}

/** It starts with the component's name, which lets Pulumi carry a component's alias over to its children. */
export function nameOf(componentName: string, entry: Owned): string {
  return `${componentName}/${resourceIdOf(entry).replaceAll("::", ":%3A")}`;
}

/** On every object: the slot that holds it, from which a later run learns that it has moved. */
export const SLOT = `${PREFIX}/component`;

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
