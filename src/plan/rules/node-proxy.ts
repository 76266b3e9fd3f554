import { type Manifest, podTemplateOf, selects } from "../../manifest";
import type { Facts, NodeProxy } from "../model";
import { required, type Rule } from "../rule";

/** The proxy on each node that takes in a workload's pods, if one does. */
export function nodeProxyOf(workload: Manifest, { nodeProxies = [] }: Facts): NodeProxy | undefined {
  return nodeProxies.find(({ labels }) => selects({ matchLabels: labels }, podTemplateOf(workload)?.metadata?.labels));
}

/** A pod that starts before its node's proxy has no identity in the mesh, and no policy guards it. */
export const nodeProxyBeforePods: Rule = (object, index) =>
  (nodeProxyOf(object, index.facts)?.helpers ?? [])
    .flatMap((helper) => index.matching(helper))
    .map((helper) => required(helper, "takes its pods into the mesh"));
