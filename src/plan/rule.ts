import type { Manifest } from "../manifest";
import type { Gate } from "./model";
import type { ObjectIndex } from "./object-index";

export type Need = { strength: "required" | "preferred"; first: Manifest; reason: string } | ServiceNeed;

/**
 * A need for a running service, such as a webhook. The object must wait for it, unless the service itself cannot start
 * without the object.
 */
export interface ServiceNeed {
  strength: "service";
  /** Equal for every object that needs the same service. Services are settled in this order. */
  service: string;
  first: Manifest[];
  reason: string;
  gate?: Gate;
  /** What must instead wait for an object that the service needs, or it would reject that object. */
  blocker?: Manifest;
}

/** Says what one object needs. A reason completes the sentence "it comes first because it …". */
export type Rule = (object: Manifest, index: ObjectIndex) => Need[];

export function required(first: Manifest, reason: string): Need {
  return { strength: "required", first, reason };
}

export function preferred(first: Manifest, reason: string): Need {
  return { strength: "preferred", first, reason };
}
