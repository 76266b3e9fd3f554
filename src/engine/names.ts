import type * as pulumi from "@pulumi/pulumi";
import { trainerPartOf } from "../catalog/components/trainer";
import { groupOf, stableId, versionOf } from "../manifest/identity";
import { isBuiltIn } from "../manifest/kinds";
import { type Manifest, PREFIX } from "../manifest/manifest";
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

export function typeOf(object: Manifest, version = versionOf(object)): string {
  return `kubernetes:${groupOf(object) || "core"}/${version}:${object.kind}`;
}

/** It starts with the component's name, which lets Pulumi carry a component's alias over to its children. */
export function nameOf(componentName: string, object: Manifest): string {
  return `${componentName}/${stableId(object).replaceAll("::", ":%3A")}`;
}

const CUSTOM_VERSIONS = ["v1alpha1", "v1alpha2", "v1alpha3", "v1beta1", "v1beta2", "v1", "v2"];
const BUILT_IN_VERSIONS: Record<string, string[]> = {
  HorizontalPodAutoscaler: ["v1", "v2beta2", "v2"],
  PodDisruptionBudget: ["v1beta1", "v1"],
};

/** The API version is part of a URN, and the same object can be written in any of its kind's versions. */
export function versionAliases(object: Manifest, definition: Manifest | undefined): pulumi.Alias[] {
  const declared: string[] = definition?.spec.versions.map(({ name }: { name: string }) => name) ?? [];
  const versions = new Set(isBuiltIn(object) ? BUILT_IN_VERSIONS[object.kind] : [...CUSTOM_VERSIONS, ...declared]);
  versions.delete(versionOf(object));
  return [...versions].map((version) => ({ type: typeOf(object, version) }));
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

function urnIn(slot: Slot, rootUrn: string, object: Manifest): string {
  const root = parseUrn(rootUrn);
  const types = [
    root.types,
    ...(slot.startsWith("trainer-") ? [tokenOf("trainer")] : []),
    tokenOf(slot),
    typeOf(object),
  ];
  return [root.prefix, types.join("$"), nameOf(`${root.name}-${slot}`, object)].join("::");
}

/**
 * Upstream moves objects between overlays, so any other component of a `Kubeflow` may have held this one. The live
 * object says which. Naming them all instead takes seconds and hundreds of megabytes, so that is done only when blind.
 */
export function moveAliases(
  object: Manifest,
  own: Slot,
  rootUrn: Promise<string>,
  live?: Promise<Manifest | undefined>,
): Promise<string>[] {
  const inSlot = async (slot: Slot): Promise<string> => urnIn(slot, await rootUrn, object);
  if (!live)
    return (Object.keys(SLOTS) as Slot[]).filter((slot) => ![own, "kubeflow", "trainer"].includes(slot)).map(inSlot);
  const previous = live.then((found) => found?.metadata.annotations?.[SLOT] ?? own);
  return [previous.then((slot) => inSlot(Object.hasOwn(SLOTS, slot) ? (slot as Slot) : own))];
}
