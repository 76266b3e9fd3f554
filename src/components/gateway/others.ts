import type { BuildContext } from "../../blueprint/spec";
import { KubeflowError } from "../../errors";
import { groupOf, isDomain, keyOf, type Manifest, needsFilling, unique } from "../../manifest";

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

/** Whether a listener's name, which may start with a wildcard, takes in a host. One that is not known yet may fit any. */
export function coversHost(pattern: string, host: string): boolean {
  return needsFilling(host) || (pattern.startsWith("*") ? host.endsWith(pattern.slice(1)) : pattern === host);
}

/** An Istio Gateway of somebody else's must take the platform's host. */
export function checkExistingGateway({ metadata, spec }: Manifest, host: string | undefined): void {
  const hosts: string[] = spec.servers?.flatMap((server: { hosts: string[] }) => server.hosts) ?? [];
  if (!host || !isDomain(host) || hosts.some((each) => coversHost(each.replace(/^.*\//, ""), host))) return;
  throw new KubeflowError(
    `gateway.hostname: the Gateway ${metadata.namespace}/${metadata.name} serves ${unique(hosts).join(", ") || "no host"}, and not ${host}.`,
    "Have its owner add that host, or name one that it serves.",
  );
}
