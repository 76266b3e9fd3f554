// What Pulumi's state holds of a CRD whose body it does not hold. This is a stored format: see docs/how-it-works/architecture.md.
import { gunzipSync, gzipSync } from "node:zlib";
import { crdVersionsOf, fingerprint, type Manifest, type Metadata } from "../../manifest";

/** It has the shape of an object, so that the Kubernetes provider can take the resource over again. */
export interface CrdInputs {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  /** How each version is offered, by its name. */
  versions: Record<string, string>;
  /** The SHA-256 of `spec`. */
  hash: string;
  /** The ID of the Kubernetes provider. It changes when Pulumi moves the other objects to another cluster. */
  kubernetesProvider: string;
}

export interface CrdOutputs extends CrdInputs {
  uid: string;
  /** A fingerprint of `spec` as the API server stored it, with its defaults. A refresh compares the live one with it. */
  storedHash: string;
}

/** The SDK needs several times a value's size to send it, so a `spec` travels to the provider as compressed JSON. */
export function pack(json: string): string {
  return gzipSync(json, { level: 1 }).toString("base64");
}

export function unpack(packed: string): Manifest["spec"] {
  return JSON.parse(gunzipSync(Buffer.from(packed, "base64")).toString());
}

export function versionsOf(crd: Manifest): CrdInputs["versions"] {
  return Object.fromEntries(
    crdVersionsOf(crd).map(({ name, served, storage }) => [
      name,
      `${served ? "served" : "not served"}${storage ? ", storage" : ""}`,
    ]),
  );
}

/** Controllers fill in a conversion webhook's CA and path, so of its address only the Service counts. */
export function storedHashOf({ spec: { conversion, ...spec } }: Manifest): string {
  const { clientConfig, conversionReviewVersions } = conversion?.webhook ?? {};
  const { url, service } = clientConfig ?? {};
  return fingerprint([spec, conversion?.strategy, conversionReviewVersions, url, service?.namespace, service?.name]);
}

/** The live values of the labels and annotations that were declared. Those that others added are not drift. */
export function declaredPartOf(live: Metadata, declared: Metadata): Metadata {
  const result = { ...declared };
  for (const field of ["labels", "annotations"] as const) {
    const wanted = declared[field];
    if (wanted) result[field] = Object.fromEntries(Object.entries(live[field] ?? {}).filter(([key]) => key in wanted));
  }
  return result;
}
