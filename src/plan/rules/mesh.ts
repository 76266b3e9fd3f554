import { groupOf, type Manifest, podSpecOf, podTemplateOf, selects, unique } from "../../manifest";
import { isInjected, podLabelsOf } from "../injection";
import type { ObjectIndex } from "../object-index";
import { preferred, type Rule } from "../rule";
import { nodeProxyOf } from "./node-proxy";

/** The kinds that configure the proxies which they select. In the mesh's root namespace they select from all namespaces. */
const SELECTING = ["AuthorizationPolicy", "PeerAuthentication", "RequestAuthentication", "Sidecar", "EnvoyFilter"];

function rootNamespaces(index: ObjectIndex): (string | undefined)[] {
  return Object.keys(index.facts.injectors)
    .flatMap((name) => index.matching(`Deployment/${name}`))
    .map(({ metadata }) => metadata.namespace);
}

function hasProxy(workload: Manifest, index: ObjectIndex): boolean {
  const isGateway = podSpecOf(workload).containers.some(({ args }) => args?.includes("router"));
  return isGateway || isInjected(workload, index) || nodeProxyOf(workload, index.facts) !== undefined;
}

/**
 * A proxy takes up new configuration by replacing its listener, and 45 seconds later closes the old one's connections.
 * A database's clients notice that only when their next query fails.
 */
export const meshBeforePods: Rule = (object, index) => {
  if (!podTemplateOf(object) || !hasProxy(object, index)) return [];
  const { namespace } = object.metadata;
  const labels = podLabelsOf(object, index);
  const configuration = unique([namespace, ...index.derive(rootNamespaces)])
    .flatMap((home) => SELECTING.flatMap((kind) => index.inNamespace(home, kind)))
    .filter((each) => groupOf(each).endsWith(".istio.io"))
    .filter(({ spec }) => !spec?.targetRef && !spec?.targetRefs)
    .filter(({ spec }) => selects(spec?.selector ?? { matchLabels: spec?.workloadSelector?.labels }, labels));
  // A proxy has a listener for each port of its own Services, and its callers' proxies follow their DestinationRules.
  const services = index
    .inNamespace(namespace, "Service")
    .filter(({ spec }) => spec?.selector && selects({ matchLabels: spec.selector }, labels));
  const rules = index
    .inNamespace(namespace, "DestinationRule")
    .filter(({ spec }) => services.some(({ metadata }) => [metadata.name, "*"].includes(spec?.host?.split(".")[0])));
  return [...configuration, ...services, ...rules].map((each) => preferred(each, "configures its pods' proxies"));
};
