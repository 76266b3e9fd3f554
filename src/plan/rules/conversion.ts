import type { Rule } from "../rule";
import { caSourcesOf } from "./certificate";

/** Reading or storing a custom resource in another version calls its conversion webhook. */
export const conversionBeforeInstance: Rule = (object, index) => {
  const crd = index.kinds.crdOf(object);
  const reference = crd?.spec.conversion?.webhook?.clientConfig?.service;
  if (!crd || !reference) return [];
  const { service, workloads } = index.backendOf(reference);
  const { name } = crd.metadata;
  // With one version nothing is ever converted, and JobSet never gives such a CRD its CA.
  const isCalled = crd.spec.versions.length > 1 && !index.ownerOf(crd).external;
  return [
    {
      strength: "service",
      service: `conversion ${name}`,
      first: [...service, ...workloads, ...caSourcesOf(crd, index)],
      reason: `is part of the webhook that converts ${object.kind}`,
      gate: isCalled ? { type: "conversion", key: `conversion ${name}`, crd: name } : undefined,
    },
  ];
};
