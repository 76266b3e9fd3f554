import type { Manifest } from "../manifest";

/** A NetworkPolicy that lets any source reach these ports of a Service's pods. */
export function openPorts(name: string, { metadata, spec }: Manifest, ports: readonly unknown[]): Manifest {
  const ingress = [{ ports: [...new Set(ports)].map((port) => ({ port, protocol: "TCP" })) }];
  return {
    apiVersion: "networking.k8s.io/v1",
    kind: "NetworkPolicy",
    metadata: { name, namespace: metadata.namespace },
    spec: { podSelector: { matchLabels: { ...spec.selector } }, policyTypes: ["Ingress"], ingress },
  };
}
