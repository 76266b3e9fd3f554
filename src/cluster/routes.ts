import type { Manifest } from "../manifest";
import { notYet, OK, type Verdict } from "./poll";

interface ParentRef {
  name: string;
  namespace?: string;
  sectionName?: string;
  port?: number;
}

interface Parent {
  parentRef: ParentRef;
  conditions?: { type: string; status: string; reason?: string; message?: string; observedGeneration?: number }[];
}

/** Whether a controller has taken up a live Ingress or HTTPRoute. */
export function acceptanceOf(live: Manifest): Verdict {
  if (live.kind === "HTTPRoute") {
    const refusal = live.spec.parentRefs.map((reference: ParentRef) => refusalBy(reference, live)).find(Boolean);
    return refusal ? notYet(refusal) : OK;
  }
  const name = live.spec.ingressClassName;
  return live.status?.loadBalancer?.ingress?.length
    ? OK
    : notYet(
        `no controller of ${name ? `the class ${name}` : "the default class"} has given it an address. Check that one runs, watches this namespace and publishes its address`,
      );
}

function refusalBy(reference: ParentRef, { metadata, status }: Manifest): string | undefined {
  const idOf = ({ namespace = metadata.namespace, name, sectionName, port }: ParentRef): string =>
    [namespace, name, sectionName, port].join();
  const gateway = `the Gateway ${reference.namespace ?? metadata.namespace}/${reference.name}`;
  const parents: Parent[] = status?.parents ?? [];
  const conditions = parents
    .filter(({ parentRef }) => idOf(parentRef) === idOf(reference))
    .flatMap((parent) => parent.conditions ?? [])
    .filter(({ observedGeneration = Infinity }) => observedGeneration >= metadata.generation);
  const unmet = conditions.find(({ type, status }) => ["Accepted", "ResolvedRefs"].includes(type) && status !== "True");
  if (!unmet)
    return conditions.some(({ type }) => type === "Accepted")
      ? undefined
      : `the controller of ${gateway} has not answered`;
  const advice: Record<string, string> = {
    NotAllowedByListeners: `A listener's allowedRoutes must take in the namespace ${metadata.namespace}`,
    NoMatchingListenerHostname: "A listener's hostname must cover the route's",
    NoMatchingParent: "It must have a listener of that sectionName and port",
  };
  const { type, reason = "", message } = unmet;
  const cause = `${gateway} says that ${type} is ${unmet.status} (${[reason, message].filter(Boolean).join(": ")})`;
  return advice[reason] ? `${cause}. ${advice[reason]}` : cause;
}
