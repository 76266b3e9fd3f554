import type { Rule } from "../rule";
import { caSourcesOf } from "./certificate";

/** Reading or storing a custom resource in another version calls its conversion webhook. */
export const conversionBeforeInstance: Rule = (object, index) => {
  const definition = index.kinds.definitionOf(object);
  const reference = definition?.spec.conversion?.webhook?.clientConfig?.service;
  if (!definition || !reference) return [];
  const { service, workloads } = index.backendOf(reference);
  const { name } = definition.metadata;
  // With one version nothing is ever converted, and JobSet never gives such a definition its CA.
  const isCalled = definition.spec.versions.length > 1 && !index.ownerOf(definition).external;
  return [
    {
      strength: "service",
      service: `conversion ${name}`,
      first: [...service, ...workloads, ...caSourcesOf(definition, index)],
      reason: `is part of the webhook that converts ${object.kind}`,
      gate: isCalled ? { type: "conversion", key: `conversion ${name}`, definition: name } : undefined,
    },
  ];
};
