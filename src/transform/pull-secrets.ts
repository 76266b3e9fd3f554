import type { PullSecret } from "../config/common";
import { visitPodSources } from "../manifest";
import type { Manifest, PodFiles, V1LocalObjectReference, V1PodSpec } from "../manifest";

export function pullSecretNames(images: { pullSecrets?: readonly PullSecret[] } | undefined): string[] {
  return (images?.pullSecrets ?? []).map((each) => (typeof each === "string" ? each : each.name));
}

/** Names pull secrets in every pod spec and service account, beside those that are there already. */
export function addPullSecrets(objects: readonly Manifest[], names: readonly string[], podFiles?: PodFiles): void {
  for (const object of names.length > 0 ? objects : []) {
    if (object.kind === "ServiceAccount") namePullSecrets(object, names);
    visitPodSources(object, ({ spec }) => spec && namePullSecrets(spec, names), podFiles);
  }
}

export function namePullSecrets(holder: Manifest | V1PodSpec, names: readonly string[]): void {
  const present: V1LocalObjectReference[] = holder.imagePullSecrets ?? [];
  const missing = names.filter((name) => !present.some((each) => each.name === name));
  if (missing.length > 0) holder.imagePullSecrets = [...present, ...missing.map((name) => ({ name }))];
}

export function pullSecretObject({ name, dockerConfigJson }: Exclude<PullSecret, string>, namespace: string): Manifest {
  const content = { type: "kubernetes.io/dockerconfigjson", stringData: { ".dockerconfigjson": dockerConfigJson } };
  return { apiVersion: "v1", kind: "Secret", metadata: { name, namespace }, ...content };
}
