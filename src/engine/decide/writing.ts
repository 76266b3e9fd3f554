import type { Blueprint } from "../../blueprint/blueprint";
import { OVERLAYS } from "../../blueprint/catalog";
import { FIELD_MANAGER } from "../../cluster/cluster";
import { OWNER, RETAINED, ROOT_TYPE, STATE_ID } from "../../cluster/inventory";
import { hasReadiness } from "../../cluster/readiness";
import { escapePlaceholders, isCrd, isLoadBalancer, isRoute, isPartial, podTemplateOf, PREFIX } from "../../manifest";
import type { Manifest, V1LocalObjectReference } from "../../manifest";
import type { Step } from "../../plan/model";
import { credentialsIn, isLastApplied } from "../../redaction";
import type { Mode } from "../mode";
import { COMPONENT } from "../names";
import type { Snapshot } from "../snapshot";

export const MANAGER = "pulumi.com/patchFieldManager";
/** On an account that a controller made: the pull secrets that were added to it, so that others' can be told apart. */
const ADDED = `${PREFIX}/pull-secrets`;
/** Only these kinds carry the state's id. Every component has one of them, and marking more would enlarge the state. */
const KINDS_WITH_STATE_ID = ["Namespace", "ServiceAccount", "Secret"];
/** What ties a restored claim to its volume or snapshot. None of it can change. */
const VOLUME_FIELDS = ["volumeName", "volumeMode", "dataSource", "dataSourceRef", "selector"];

/** A step's object with the provider's annotations and ours. `scoped` is that object without a namespace that its kind lacks. */
export function objectToSend(
  step: Step,
  scoped: Manifest,
  isHashed: boolean,
  snapshot: Snapshot,
  mode: Mode,
): Manifest {
  const { blueprint, owner, rootType, stateId } = snapshot;
  const placed = step.hasAssumedNamespace ? scoped : step.object;
  const object = isPartial(placed) ? withOthersPullSecrets(placed, snapshot) : placed;
  const hasStateId = object.apiVersion === "v1" && KINDS_WITH_STATE_ID.includes(object.kind);
  const marks = Object.entries({
    [OWNER]: owner,
    [ROOT_TYPE]: rootType,
    [COMPONENT]: blueprint.catalog.holderOf(step),
    [STATE_ID]: hasStateId && stateId,
    [RETAINED]: blueprint.catalog.outlives(step) && "true",
  });
  const annotations = {
    ...(!isHashed && providerAnnotations(step, blueprint.common.adopt, mode)),
    ...object.metadata.annotations,
    ...escapePlaceholders(Object.fromEntries(marks.filter(([, value]) => value))),
  };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

/** An account's pull secrets are written as one list, so the entries that others put there must be sent again. */
function withOthersPullSecrets(object: Manifest, { inventory, pullSecrets }: Snapshot): Manifest {
  const live = inventory?.find(object);
  const added = live?.metadata.annotations?.[ADDED];
  const ours: V1LocalObjectReference[] = object.imagePullSecrets ?? [];
  // Once this library has written the list it owns it, and leaving it out would remove the others' entries too.
  if (ours.length === 0 && added === undefined) return object;
  const names = ours.map(({ name }) => name);
  const notTheirs = [...names, ...pullSecrets, ...(added?.split(",") ?? [])];
  const theirs = (live?.imagePullSecrets ?? []).filter(({ name }: V1LocalObjectReference) => !notTheirs.includes(name));
  const all = [...theirs, ...ours];
  const metadata = { ...object.metadata, annotations: { ...object.metadata.annotations, [ADDED]: names.join(",") } };
  return { ...object, metadata, imagePullSecrets: all.length > 0 ? all : undefined };
}

/** Whether the library waits for this object. The provider waits for a CRD, which is established within moments. */
export function isAwaitedHere(step: Step): boolean {
  return hasReadiness(step) && !isCrd(step.object) && !deletesItself(step.object);
}

/** Such a Job can fail and be gone between two looks. The provider's own wait watches it, and records a failure in the state. */
function deletesItself({ kind, spec }: Manifest): boolean {
  return kind === "Job" && spec?.ttlSecondsAfterFinished !== undefined;
}

/**
 * The field manager has a fixed name, so that a run can take up an object that a killed run made and did not record.
 * An adoption writes as kubectl instead, because an apply removes only the fields that its own manager set.
 */
function fieldManagerOf(object: Manifest, adopt: boolean, { gates }: Mode): string {
  // A claim cannot lose a field, and the provider fails to change a CRD's manager.
  const canChange = !isPartial(object) && object.kind !== "PersistentVolumeClaim" && !isCrd(object);
  // The change back, when `adopt` is removed, can be previewed only if the library can read the cluster.
  return adopt && gates && canChange ? "kubectl" : FIELD_MANAGER;
}

function providerAnnotations(step: Step, adopt: boolean, mode: Mode): Record<string, string> {
  const { object, readyCondition: condition } = step;
  // The provider's wait for a Service proves nothing and takes 10 s. Its wait for a claim can miss the binding.
  const hasUselessWait =
    object.apiVersion === "v1" &&
    (object.kind === "PersistentVolumeClaim" || (object.kind === "Service" && !isLoadBalancer(object)));
  const skipsWait = hasUselessWait || (mode.gates && isAwaitedHere(step)) || object.spec?.suspend === true;
  return {
    [MANAGER]: fieldManagerOf(object, adopt, mode),
    ...((adopt || isPartial(object)) && { "pulumi.com/patchForce": "true" }),
    ...(skipsWait
      ? { "pulumi.com/skipAwait": "true" }
      : condition && !deletesItself(object) && !isRoute(object) && { "pulumi.com/waitFor": `condition=${condition}` }),
    // A foreground delete first updates the object, and a webhook that has already gone cannot admit that update.
    // With `skipAwait`, such a delete also returns while the workload still exists, and its replacement then collides with it.
    ...((skipsWait || !podTemplateOf(object)) && { "pulumi.com/deletionPropagationPolicy": "background" }),
  };
}

/**
 * The state holds the live object, and one that kubectl or metacontroller has written carries a copy of what they wrote. The
 * provider encrypts only kubectl's, and only if today's inputs are secret. Pulumi can be told of top-level fields alone.
 */
export function secretOutputsOf(object: Manifest, live: Manifest | undefined): string[] | undefined {
  if (isCrd(object)) return undefined;
  const { kind } = object;
  const copies = Object.entries(live?.metadata.annotations ?? {}).filter(([key]) => isLastApplied(key));
  const hasCopy = copies.some(([, copy]) => kind === "Secret" || credentialsIn(copy).length > 0);
  const fields = [...(kind === "Secret" ? ["data", "stringData"] : []), ...(hasCopy ? ["metadata"] : [])];
  return fields.length > 0 ? fields : undefined;
}

/** The fields in which the live object is right, whatever its manifest says. */
export function ignoredFieldsOf(step: Step, { catalog, plan }: Blueprint): string[] | undefined {
  const { object } = step;
  // The provider gives a namespace to an object whose CRD it has not seen, and would replace the object to change it.
  if (plan.index.kinds.crdOf(object)?.spec.scope === "Cluster") return ["metadata.namespace"];
  if (object.kind === "PersistentVolumeClaim") {
    // The provider takes over what kubectl set on an adopted claim, and would then try to remove it.
    const unset = VOLUME_FIELDS.filter((field) => object.spec?.[field] === undefined);
    // A change of class would replace the claim. The preflight refuses one, and this covers a run without it.
    return ["storageClassName", ...unset].map((field) => `spec.${field}`);
  }
  // A controller fills such a Secret. If kubectl made it bare, the data has no manager, and an update would clear it.
  const isFilledLater = object.kind === "Secret" && !object.data && !object.stringData;
  return isFilledLater && catalog.holderOf(step) !== OVERLAYS.id ? ["data"] : undefined;
}
