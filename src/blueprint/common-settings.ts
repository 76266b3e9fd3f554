import { KubeflowError } from "../errors";
import { annotate, isWebhookConfiguration, keyFor, keyOf, type Manifest, podTemplateOf } from "../manifest";
import type { Owned } from "../plan/model";
import { dropDescriptions } from "../transform/descriptions";
import type { Digests } from "../transform/digests";
import { applyDomain, DEFAULT_DOMAIN } from "../transform/domain";
import { applyImages, type ImageMove } from "../transform/images";
import { dropFixedIds } from "../transform/pod-security";
import { addPullSecrets, pullSecretNames, pullSecretObject } from "../transform/pull-secrets";
import { applyScheduling } from "../transform/scheduling";
import { applyStorageClass } from "../transform/storage-class";
import { textsIn } from "../transform/typed-text";
import type { Blueprint } from "./blueprint";

type Platform = Pick<Blueprint, "catalog" | "common" | "enabled" | "mesh" | "results">;

/**
 * Applies the settings that reach across components, and returns the images that will be pulled. In upstream's objects
 * they replace values. In the user's own they only fill in what is not set.
 */
export function applyCommonSettings(
  shipped: readonly Manifest[],
  usersOwn: readonly Manifest[],
  { catalog, common, enabled, mesh, results }: Platform,
  digests: Digests | undefined,
): ImageMove[] {
  const { clusterDomain = DEFAULT_DOMAIN, distribution } = common;
  const all = [...shipped, ...usersOwn];
  for (const spec of catalog.enabledIn(enabled)) spec.editAll?.(shipped, usersOwn, enabled);
  applyDomain(shipped, clusterDomain, mesh.trustDomain ?? clusterDomain, textsIn(enabled));
  const chosen = [...results.values()].flatMap(({ chosenImages = [] }) => chosenImages);
  const images = applyImages(shipped, common.images, chosen, usersOwn, catalog.podHints, digests);
  for (const result of results.values()) result.finish?.();
  addPullSecrets(all, pullSecretNames(common.images), catalog.podHints.files);
  applyStorageClass(all, common.storage?.className);
  if (!common.crdDescriptions) dropDescriptions(all);
  if (distribution === "openshift") dropFixedIds(shipped, catalog.podHints.files);
  if (distribution === "aks") {
    // AKS otherwise rewrites each webhook's selector to skip namespaces labelled `control-plane`, as Kubeflow's are.
    for (const object of all.filter(isWebhookConfiguration))
      annotate(object, { "admissions.enforcer/disabled": "true", ...object.metadata.annotations });
  }
  const problems = [...images.problems, ...applyScheduling(shipped, usersOwn, common.scheduling)];
  if (problems.length > 0)
    throw new KubeflowError("These settings do not fit the objects that would be installed:", ...problems);
  return images.moves;
}

/** A copy of each pull secret whose content was given, in every namespace that runs pods. */
export function pullSecretsFor(
  entries: readonly Owned[],
  settled: readonly Owned[],
  { catalog, common }: Platform,
): Owned[] {
  const secrets = (common.images?.pullSecrets ?? []).filter((secret) => typeof secret !== "string");
  const present = new Set(secrets.length > 0 ? [...settled, ...entries].map(({ object }) => keyOf(object)) : []);
  return entries.flatMap(({ object, component, external }) => {
    const namespace = catalog.makesNamespace(object)
      ? object.metadata.name
      : podTemplateOf(object) && object.metadata.namespace;
    if (!namespace || external) return [];
    const home = entries.find((each) => each.object.kind === "Namespace" && each.object.metadata.name === namespace);
    return secrets.flatMap((secret): Owned[] => {
      const key = keyFor("", "Secret", namespace, secret.name);
      if (present.has(key)) return [];
      present.add(key);
      return [{ component: home?.component ?? component, object: pullSecretObject(secret, namespace) }];
    });
  });
}
