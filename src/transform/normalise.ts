import { isCrd, isPlainObject, keyFor, keyOf, mustGet, visitHolders, webhooksIn } from "../manifest";
import type { AdmissionregistrationV1WebhookClientConfig, Kinds, Manifest } from "../manifest";
import { isLastApplied } from "../redaction";

/** Empty, or the base64 of a line break: what scaffolds write where a controller will put a CA. */
const CA_PLACEHOLDERS = ["", "Cg=="];

/**
 * A copy without the fields that controllers own, which would show as a lasting diff or as a conflict, and without
 * nulls, which providers before 4.30 drop and later ones send.
 */
export function normalise(source: Manifest): Manifest {
  const object: Manifest = JSON.parse(JSON.stringify(source));
  delete object.status;
  // An export from a cluster carries a copy of the whole object, with a Secret's values in it as plain text.
  for (const key of Object.keys(object.metadata.annotations ?? {}).filter(isLastApplied))
    delete object.metadata.annotations?.[key];
  // In a schema, null is a value like any other.
  visitHolders(isCrd(object) ? { metadata: object.metadata } : object, dropEmpty);
  // The API server returns a role's empty rules as null, which never equals what was sent.
  if (object.aggregationRule || (/^(Cluster)?Role$/.test(object.kind) && object.rules?.length === 0))
    delete object.rules;
  // It returns empty data as none, and the provider would replace the object on every run.
  for (const field of ["data", "stringData", "binaryData"]) {
    if (object.apiVersion === "v1" && isPlainObject(object[field]) && Object.keys(object[field]).length === 0)
      delete object[field];
  }
  const clients: (AdmissionregistrationV1WebhookClientConfig | undefined)[] = [
    object.spec,
    object.spec?.conversion?.webhook?.clientConfig,
  ];
  for (const client of [...clients, ...webhooksIn(object).map((webhook) => webhook.clientConfig)]) {
    if (client?.caBundle !== undefined && CA_PLACEHOLDERS.includes(client.caBundle)) delete client.caBundle;
  }
  return object;
}

function dropEmpty(holder: unknown): void {
  if (!isPlainObject(holder)) return;
  for (const key of Object.keys(holder)) if (holder[key] === null) delete holder[key];
  const { metadata } = holder;
  if (!isPlainObject(metadata)) return;
  for (const key of ["labels", "annotations", "creationTimestamp"]) {
    if (metadata[key] === null || (isPlainObject(metadata[key]) && Object.keys(metadata[key]).length === 0))
      delete metadata[key];
  }
}

/** Kustomize puts a namespace on every kind that it does not know, and none where a kustomization names none. */
export function settleNamespace(object: Manifest, kinds: Kinds, fallback: string): void {
  const namespaced = kinds.isNamespaced(object);
  if (namespaced === false) delete object.metadata.namespace;
  if (namespaced === true) object.metadata.namespace ??= fallback;
}

/** The workloads whose number of replicas an autoscaler owns, each with its autoscaler. */
export function autoscaledAmong(objects: readonly Manifest[]): [Manifest, Manifest][] {
  const scalers = new Map(
    objects
      .filter(({ kind }) => kind === "HorizontalPodAutoscaler")
      .map((scaler) => {
        const { kind, name } = scaler.spec?.scaleTargetRef ?? {};
        return [keyFor("apps", kind, scaler.metadata.namespace, name), scaler];
      }),
  );
  return objects.flatMap((object) => (scalers.has(keyOf(object)) ? [[object, mustGet(scalers, keyOf(object))]] : []));
}

export function dropAutoscaledReplicas(objects: readonly Manifest[]): void {
  for (const [workload] of autoscaledAmong(objects)) delete workload.spec?.replicas;
}
