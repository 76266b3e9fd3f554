import type { Common } from "../config/common-schema";
import type { Loose, Manifest } from "../manifest/manifest";
import { visitPodSources } from "../manifest/pod-specs";
import { editEmbeddedJson } from "../manifest/yaml";

export function pullSecretNames(images: Common["images"]): string[] {
  return (images?.pullSecrets ?? []).map((each) => (typeof each === "string" ? each : each.name));
}

/** Names pull secrets wherever a pod comes from: pod specs, accounts, Knative's image cache and the sidecar injector. */
export function addPullSecrets(objects: readonly Manifest[], names: readonly string[]): void {
  const add = (holder: Loose): void => {
    const present: Loose[] = holder.imagePullSecrets ?? [];
    const missing = names.filter((name) => !present.some((each) => each.name === name));
    holder.imagePullSecrets = [...present, ...missing.map((name) => ({ name }))];
  };
  for (const object of names.length > 0 ? objects : []) {
    const { apiVersion, kind, metadata, data } = object;
    if (kind === "ServiceAccount") add(object);
    if (kind === "Image" && apiVersion.startsWith("caching.internal.knative.dev/")) add(object.spec);
    if (kind === "ConfigMap" && metadata.name === "istio-sidecar-injector" && data?.values)
      editEmbeddedJson(data, "values", ({ global }) => (global.imagePullSecrets = names));
    visitPodSources(object, ({ spec }) => spec && add(spec));
  }
}
