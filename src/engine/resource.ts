import { getVersion } from "@pulumi/kubernetes/utilities";
import * as pulumi from "@pulumi/pulumi";
import { OVERLAYS } from "../blueprint/catalog";
import { FIELD_MANAGER } from "../cluster/cluster";
import { OWNER, ROOT_TYPE, STATE_ID } from "../cluster/inventory";
import { hasReadiness } from "../cluster/readiness";
import { annotate, isCrd, isPartial, keyedFingerprint, needsFilling, podTemplateOf, PREFIX } from "../manifest";
import type { Manifest, Metadata, V1ServiceStatus } from "../manifest";
import type { Owned } from "../plan/model";
import { secretChecksumsOf } from "../transform/checksum";
import { COMPONENT, typeOf } from "./names";
import { carriesStateId } from "./state-id";
import type { Values } from "./values";

const MANAGER = "pulumi.com/patchFieldManager";
const EXISTING_CHECKSUM = `${PREFIX}/existing-secret-checksum`;
/** What ties a restored claim to its volume or snapshot. None of it can change. */
const VOLUME_FIELDS = ["volumeName", "volumeMode", "dataSource", "dataSourceRef", "selector"];

/** The provider's typed classes cover only built-in kinds, and its `CustomResource` cannot name the core group. */
export class KubernetesObject extends pulumi.CustomResource {
  declare readonly metadata: pulumi.Output<Metadata | undefined>;
  /** Present only if the inputs have the key. */
  declare readonly status?: pulumi.Output<V1ServiceStatus | undefined>;

  constructor(name: string, object: Manifest, props: pulumi.Inputs, opts: pulumi.CustomResourceOptions) {
    const additionalSecretOutputs = object.kind === "Secret" ? ["data", "stringData"] : undefined;
    // Without a version, Pulumi would start a second default provider.
    super(typeOf(object), name, props, { ...opts, additionalSecretOutputs, version: getVersion() });
  }
}

export interface Writing {
  owner: string;
  rootType: Promise<string | undefined>;
  stateId: Promise<string | undefined>;
  /** Gives the key of the checksums that are derived from secrets. */
  checksumKey(): pulumi.Output<string>;
  /** What a workload reads from existing Secrets. A change to it restarts the pods. */
  existingValues?: Promise<unknown>;
  componentId: string;
  /** Whether the library does the waiting. If not, the provider does what it can. */
  gates: boolean;
  adopt: boolean;
}

/** Whether the library waits for this object. The provider waits for a CRD, which is established within moments. */
export function isAwaitedHere(entry: Owned): boolean {
  return hasReadiness(entry) && !isCrd(entry.object) && !deletesItself(entry.object);
}

/** Such a Job can fail and be gone between two looks. The provider's own wait watches it, and records a failure in the state. */
function deletesItself({ kind, spec }: Manifest): boolean {
  return kind === "Job" && spec?.ttlSecondsAfterFinished !== undefined;
}

/**
 * A fixed name lets a run take up an object whose creation the last run did not live to record. An adoption writes as
 * kubectl, so that a field which only the earlier install set goes, and does not stay as a diff. But a claim cannot lose
 * a field, the provider fails to change a CRD's manager, and only with the gates on can the change back be previewed.
 */
function fieldManagerOf(object: Manifest, { adopt, gates }: Writing): string {
  if (isPartial(object)) return FIELD_MANAGER;
  return adopt && gates && object.kind !== "PersistentVolumeClaim" && !isCrd(object) ? "kubectl" : FIELD_MANAGER;
}

function providerAnnotations(entry: Owned, writing: Writing): Record<string, string> {
  const { gates, adopt } = writing;
  const { object, readyCondition: condition } = entry;
  // The provider's wait for a Service proves nothing and takes 10 s. Its wait for a claim can miss the binding.
  const hasUselessWait =
    object.apiVersion === "v1" &&
    (object.kind === "PersistentVolumeClaim" || (object.kind === "Service" && object.spec?.type !== "LoadBalancer"));
  const skipsWait = hasUselessWait || (gates && isAwaitedHere(entry)) || object.spec?.suspend === true;
  return {
    [MANAGER]: fieldManagerOf(object, writing),
    ...((adopt || isPartial(object)) && { "pulumi.com/patchForce": "true" }),
    ...(skipsWait
      ? { "pulumi.com/skipAwait": "true" }
      : condition && !deletesItself(object) && { "pulumi.com/waitFor": `condition=${condition}` }),
    // A foreground delete is an update to the object, which a webhook that has already gone would have to admit.
    // And `skipAwait` returns from one while the workload is still there, for its replacement to collide with.
    ...((skipsWait || !podTemplateOf(object)) && { "pulumi.com/deletionPropagationPolicy": "background" }),
  };
}

/** The provider moves fields to their new manager only in a real run, so its dry run conflicts with the old one. */
export function changesManager(props: Manifest, live: Manifest | undefined): boolean {
  const [wanted, present] = [props, live].map((each) => each?.metadata.annotations?.[MANAGER]);
  return present !== undefined && present !== wanted;
}

/** The fields in which the live object is right, whatever its manifest says. */
export function ignoredFieldsOf(
  object: Manifest,
  componentId: string,
  crd: Manifest | undefined,
): string[] | undefined {
  // The provider gives a namespace to an object whose CRD it has not seen, and would replace the object to change it.
  if (crd?.spec.scope === "Cluster") return ["metadata.namespace"];
  if (object.kind === "PersistentVolumeClaim") {
    // The provider takes over what kubectl set on an adopted claim, and would then try to remove it.
    const unset = VOLUME_FIELDS.filter((field) => object.spec?.[field] === undefined);
    // A change of class would replace the claim. The preflight refuses one, and this covers a run without it.
    return ["storageClassName", ...unset].map((field) => `spec.${field}`);
  }
  // A controller fills such a Secret. If kubectl made it bare, the data has no manager, and an update would clear it.
  return object.kind === "Secret" && componentId !== OVERLAYS.id && !object.data && !object.stringData
    ? ["data"]
    : undefined;
}

/** The annotations that say whose an object is. */
export function marksOf({
  owner,
  rootType,
  componentId,
}: Pick<Writing, "owner" | "rootType" | "componentId">): pulumi.Inputs {
  return { [OWNER]: owner, [ROOT_TYPE]: rootType, [COMPONENT]: componentId };
}

/** The resource's inputs: the object with its placeholders bound, its secrets marked, and the provider's annotations. */
export function propsOf(entry: Owned, values: Values, writing: Writing): Manifest {
  const { object } = entry;
  const props =
    isCrd(object) && !needsFilling(JSON.stringify(object))
      ? { ...object, metadata: { ...object.metadata } }
      : values.bindAll(object);
  annotate(props, { ...providerAnnotations(entry, writing), ...props.metadata.annotations, ...marksOf(writing) });
  if (carriesStateId(object)) annotate(props, { [STATE_ID]: writing.stateId });
  // The provider marks these itself, but not while its configuration is unknown.
  if (object.kind === "Secret")
    for (const field of ["data", "stringData"]) if (props[field]) props[field] = pulumi.secret(props[field]);
  for (const name of secretChecksumsOf(object)) {
    const { annotations } = props.spec.template.metadata;
    annotations[name] = pulumi
      .all([annotations[name] as string, writing.checksumKey()])
      .apply(([text, key]) => keyedFingerprint(text, key));
  }
  if (writing.existingValues) {
    const both = pulumi.all([writing.existingValues, writing.checksumKey()]);
    annotate(props.spec.template, {
      [EXISTING_CHECKSUM]: both.apply(([text, key]) => keyedFingerprint(String(text), key)),
    });
  }
  return props;
}
