import { entranceOf } from "../catalog/entrance";
import type { Common } from "../config/common-schema";
import type { Site } from "../config/component-schema";
import { KubeflowError } from "../errors";
import { keyFor, keyOf } from "../manifest/identity";
import { annotate, isWebhookConfiguration, type Manifest } from "../manifest/manifest";
import { podTemplateOf } from "../manifest/pods";
import type { Owned } from "../plan/model";
import { dropDescriptions } from "../transform/descriptions";
import { applyDomain, DEFAULT_DOMAIN } from "../transform/domain";
import { guardingExamples } from "../transform/examples";
import { applyImages, type ImageMove } from "../transform/images";
import { dropFixedIds } from "../transform/pod-security";
import { applyEntrance } from "../transform/routes";
import { applyScheduling, applyStorageClass } from "../transform/scheduling";

/** Applies the settings that reach across components, and returns the images that will be pulled. */
export function fitToCluster(objects: readonly Manifest[], common: Common, site: Site): ImageMove[] {
  const { clusterDomain = DEFAULT_DOMAIN, distribution } = common;
  const chosenImages = [
    site.trainer?.image,
    site.jobset?.image,
    site.kueue?.image,
    ...(site.notebooks?.jupyterImages ?? []),
  ];
  let images!: ReturnType<typeof applyImages>;
  guardingExamples(objects, () => {
    if (site.gateway) applyEntrance(objects, entranceOf(site));
    applyDomain(objects, clusterDomain, site.istio?.existing?.trustDomain ?? clusterDomain);
    images = applyImages(
      objects,
      common.images,
      chosenImages.filter((image) => image !== undefined),
    );
  });
  applyStorageClass(objects, common.storage?.className);
  if (!common.crdDescriptions) dropDescriptions(objects);
  if (distribution === "openshift") dropFixedIds(objects);
  if (distribution === "aks") {
    // AKS otherwise rewrites each webhook's selector to skip namespaces labelled `control-plane`, as Kubeflow's are.
    for (const object of objects.filter(isWebhookConfiguration))
      annotate(object, { "admissions.enforcer/disabled": "true" });
  }
  const problems = [...images.problems, ...applyScheduling(objects, common.scheduling)];
  if (problems.length > 0)
    throw new KubeflowError("These settings do not fit the objects that would be installed:", ...problems);
  return images.moves;
}

/** A copy of each pull secret whose content was given, in every namespace that runs pods. */
export function pullSecretsFor(entries: readonly Owned[], settled: readonly Owned[], { images }: Common): Owned[] {
  const secrets = (images?.pullSecrets ?? []).filter((secret) => typeof secret !== "string");
  const present = new Set(secrets.length > 0 ? [...settled, ...entries].map(({ object }) => keyOf(object)) : []);
  return entries.flatMap(({ object, component, external }) => {
    const namespace =
      object.kind === "Profile" ? object.metadata.name : podTemplateOf(object) && object.metadata.namespace;
    if (!namespace || external) return [];
    const home = entries.find((each) => each.object.kind === "Namespace" && each.object.metadata.name === namespace);
    return secrets.flatMap(({ name, dockerConfigJson }): Owned[] => {
      const key = keyFor("", "Secret", namespace, name);
      if (present.has(key)) return [];
      present.add(key);
      const content = { type: "kubernetes.io/dockerconfigjson", stringData: { ".dockerconfigjson": dockerConfigJson } };
      return [
        {
          component: home?.component ?? component,
          object: { apiVersion: "v1", kind: "Secret", metadata: { name, namespace }, ...content },
        },
      ];
    });
  });
}
