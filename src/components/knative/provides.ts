import type { EnabledComponents } from "../../blueprint/spec";
import type { Manifest } from "../../manifest";
import { gatewayOf } from "../gateway/provides";

export const LOCAL_GATEWAY = "knative-local-gateway";

/** Under `PILOT_SCOPE_GATEWAY_TO_NAMESPACE`, Knative's Gateway too must sit beside its pods. */
export function keepsGatewaysBesidePods(enabled: EnabledComponents): boolean {
  const { namespace, ingress } = gatewayOf(enabled);
  return namespace === ingress.namespace;
}

/**
 * Knative and KServe document their ConfigMaps under an `_example` key, and Knative's webhook refuses any change to it.
 * The function that this returns drops each example that has changed in the meantime.
 */
export function guardExamples(objects: readonly Manifest[]): () => void {
  const originals = new Map(objects.map((object) => [object, object.data?._example]));
  return () => {
    for (const [{ data, metadata }, original] of originals) {
      if (data?._example === original) continue;
      delete data._example;
      delete metadata.annotations?.["knative.dev/example-checksum"];
    }
  };
}
