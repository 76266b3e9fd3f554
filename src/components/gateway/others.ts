import type { BuildContext } from "../../blueprint/spec";
import { groupOf, keyOf, type Manifest, needsFilling } from "../../manifest";

/** Somebody else's object, as far as it is known, and what to ask the cluster for. */
export interface Lookup {
  found?: Manifest;
  mayRead: Manifest[];
}

/** What this run is about to write counts before what the cluster has. */
export function lookUp(reference: Manifest, context: BuildContext): Lookup {
  const { kind, metadata } = reference;
  if (needsFilling(metadata.name)) return { mayRead: [] };
  // What is only expected of others is among the earlier objects too, and has no spec.
  const isIt = (object: Manifest): boolean => object.spec !== undefined && keyOf(object) === keyOf(reference);
  const inOverlay = context.inOverlays?.(kind, metadata.namespace, metadata.name);
  const declared = inOverlay && groupOf(inOverlay) === groupOf(reference) ? inOverlay : context.earlier.find(isIt);
  return declared ? { found: declared, mayRead: [] } : { found: context.live?.find(isIt), mayRead: [reference] };
}
