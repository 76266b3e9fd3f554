import { KubeflowError } from "../../errors";
import { annotate, type Manifest, type V1ServicePort } from "../../manifest";
import { openPorts } from "../../transform/network-policy";
import { mustFind } from "../base";
import { defaultPortOf, isExposed, type PublicAddress } from "./address";
import { INTERNAL_SERVICE, needsInternalService, UPSTREAM_INGRESS } from "./provides";
import type { GatewayConfig } from "./settings";

/** The range that an API server takes node ports from, unless it is told otherwise. */
const NODE_PORTS = { least: 30000, most: 32767 };

/** Upstream's policies admit only traffic from inside the cluster, which a port forward hides. */
export function expose(
  objects: readonly Manifest[],
  { serviceType, annotations, front }: GatewayConfig,
  address: PublicAddress,
): Manifest[] {
  const service = mustFind(objects, "Service", UPSTREAM_INGRESS.service);
  if (annotations) annotate(service, annotations);
  if (serviceType) service.spec.type = serviceType;
  if (service.spec.type === "ClusterIP" && !isExposed(address)) return [];
  if (!front) publishPort(service.spec.ports, address);
  const targets = service.spec.ports.map(({ targetPort }: V1ServicePort) => targetPort);
  const policy = openPorts("allow-outside-to-ingressgateway", service, targets);
  return [policy, ...(service.spec.type === "LoadBalancer" ? dropUnusedPorts(service, address) : [])];
}

/**
 * A load balancer publishes every port of its Service. Istio finds a Gateway's listener through a Service's port 80, so
 * where that port must not be public, a Service inside the cluster is returned to hold it.
 */
function dropUnusedPorts({ apiVersion, kind, metadata, spec }: Manifest, address: PublicAddress): Manifest[] {
  const all: V1ServicePort[] = spec.ports;
  const isSplit = needsInternalService(address);
  const used = [address.port ?? defaultPortOf(address), ...(isSplit ? [] : [80]), ...(address.endsTls ? [443] : [])];
  spec.ports = all.filter(({ port }) => used.includes(port));
  if (!isSplit) return [];
  const internal = structuredClone({ selector: spec.selector, ports: all.filter(({ port }) => port === 80) });
  return [{ apiVersion, kind, metadata: { name: INTERNAL_SERVICE, namespace: metadata.namespace }, spec: internal }];
}

/** Makes the port that people type lead to the proxy's listener. */
function publishPort(ports: V1ServicePort[], address: PublicAddress): void {
  const { scheme, endsTls, serviceType, port = defaultPortOf(address) } = address;
  const listener = ports.find((each) => each.port === (endsTls ? 443 : 80));
  if (!listener)
    throw new KubeflowError("gateway: this release's Service lacks the port 80 or 443, so it cannot be exposed.");
  // If TLS ends in front of the gateway, or the port is outside the range of node ports, the port is that of a proxy or
  // a load balancer and not of this Service.
  const isNodePort = (endsTls || scheme === "http") && port >= NODE_PORTS.least && port <= NODE_PORTS.most;
  if (serviceType === "NodePort" && isNodePort) listener.nodePort = port;
  if (serviceType !== "LoadBalancer") return;
  const name = endsTls ? "https-public" : "http-public";
  const present = ports.find((each) => each.port === port);
  if (present) present.targetPort = listener.targetPort;
  else ports.push({ name, port, protocol: "TCP", targetPort: listener.targetPort });
}
