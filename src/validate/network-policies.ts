import { containerPortOf, groupOf, selects } from "../manifest";
import type { Manifest, V1NetworkPolicyPeer, V1NetworkPolicyPort } from "../manifest";
import type { ObjectIndex } from "../plan/object-index";
import { podLabelsOf } from "../plan/injection";

/** The policies that limit what may connect to a workload's pods. */
export function policiesIsolating(workload: Manifest, index: ObjectIndex): Manifest[] {
  const labels = podLabelsOf(workload, index);
  return index
    .inNamespace(workload.metadata.namespace, "NetworkPolicy")
    .filter((policy) => groupOf(policy) === "networking.k8s.io")
    .filter(
      ({ spec = {} }) => (spec.policyTypes ?? ["Ingress"]).includes("Ingress") && selects(spec.podSelector, labels),
    );
}

/** Addresses that never leave a node, such as the ones from which an ambient mesh sends the kubelet's probes. */
const ON_THE_NODE = /^(169\.254\.|fd16:9254:)/;

/**
 * The policies that shut an API server on another machine out of a workload's port. It is in no pod and no namespace,
 * so only a rule for every source, or for a block of addresses, admits it.
 */
export function policiesShuttingOut(workload: Manifest, port: number, index: ObjectIndex): Manifest[] {
  const isolating = policiesIsolating(workload, index);
  const covers = ({ protocol = "TCP", port: first, endPort }: V1NetworkPolicyPort): boolean => {
    const lowest = typeof first === "string" ? containerPortOf(workload, first) : first;
    return (
      protocol === "TCP" &&
      (first === undefined || (lowest !== undefined && lowest <= port && port <= (endPort ?? lowest)))
    );
  };
  const admits = ({ from, ports }: { from?: V1NetworkPolicyPeer[]; ports?: V1NetworkPolicyPort[] }): boolean =>
    (!from?.length || from.some(({ ipBlock }) => ipBlock && !ON_THE_NODE.test(ipBlock.cidr))) &&
    (!ports?.length || ports.some(covers));
  return isolating.some(({ spec }) => spec?.ingress?.some(admits)) ? [] : isolating;
}
