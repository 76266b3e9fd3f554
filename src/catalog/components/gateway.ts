import type { Settings } from "../../config/component-schema";
import { KubeflowError } from "../../errors";
import { annotate, type Loose, type Manifest } from "../../manifest/manifest";
import { filtered } from "../../manifest/placeholder";
import { unique } from "../../manifest/walk";
import {
  defaultPortOf,
  type Entrance,
  isExposed,
  type PublicAddress,
  UPSTREAM_GATEWAY,
  UPSTREAM_INGRESS,
} from "../../transform/entrance";
import { type Definition, mustFind, without } from "../definition";
import { entranceOf, ownsIngress } from "../entrance";
import { serveHttps } from "./gateway-tls";

/** The range that an API server takes node ports from, unless it is told otherwise. */
const NODE_PORTS = { least: 30000, most: 32767 };

type GatewaySettings = Settings<"gateway">;

export const gateway: Definition<"gateway"> = {
  requires: ({ tls }) => (tls?.issuer ? ["istio", "certManager"] : ["istio"]),
  homes(settings, site) {
    const { namespace, ingress, meshNamespace } = entranceOf(site);
    return settings.existing || [ingress.namespace, meshNamespace].includes(namespace)
      ? ["kubeflow"]
      : ["kubeflow", namespace];
  },
  build(settings, { upstream, site }) {
    const entrance = entranceOf(site);
    refuseUnusable(settings, entrance, ownsIngress(site), site.istio?.scopeGatewayToNamespace);
    const shipped = upstream.objectsOf("gateway");
    const object = mustFind(shipped, "Gateway", UPSTREAM_GATEWAY.name);
    const objects = ownsIngress(site)
      ? [...shipped, ...expose(shipped, settings, entrance.address)]
      : without(shipped, /^istio-ingressgateway/);
    if (settings.existing)
      return { objects: objects.filter((each) => each !== object), external: [configure(object, entrance, false)] };
    configure(object, entrance, !site.istio?.existing);
    return { objects: [...objects, ...(entrance.address.endsTls ? serveHttps(object, entrance, settings.tls!) : [])] };
  },
};

function refuseUnusable(settings: GatewaySettings, entrance: Entrance, ownsPods: boolean, isScoped = false): void {
  const problems = [
    ...(["serviceType", "annotations"] as const)
      .filter((key) => settings[key] && !ownsPods)
      .map(
        (key) =>
          `gateway.${key}: the gateway's Service belongs to somebody else. Ask its owner, and remove this setting.`,
      ),
    ...(settings.existing && settings.tls && !settings.tls.external
      ? ["gateway.tls: an existing Gateway brings its own certificate. Write `tls: { external: true }`."]
      : []),
    ...(isScoped && entrance.namespace !== entrance.ingress.namespace
      ? [
          `gateway.namespace: with \`scopeGatewayToNamespace\` Istio ignores a Gateway outside its pods' namespace. Set it to ${entrance.ingress.namespace}, or leave it out.`,
        ]
      : []),
  ];
  if (problems.length > 0) throw new KubeflowError("The gateway's settings cannot work together:", ...problems);
}

/** Knative gives each model a name under the host. An existing mesh's login covers the host alone, so it gets no more. */
function configure(
  object: Manifest,
  { name, namespace, address: { host }, ingress }: Entrance,
  hasSubdomains: boolean,
): Manifest {
  Object.assign(object.metadata, { name, namespace });
  if (ingress.selector) object.spec.selector = { ...ingress.selector };
  for (const server of host ? object.spec.servers : [])
    server.hosts = unique([filtered(host!, "gatewayHost"), ...(hasSubdomains ? [filtered(host!, "subdomains")] : [])]);
  return object;
}

/** Upstream's policies admit only traffic from inside the cluster, which a port forward hides. */
function expose(
  objects: readonly Manifest[],
  { serviceType, annotations }: GatewaySettings,
  address: PublicAddress,
): Manifest[] {
  const service = mustFind(objects, "Service", UPSTREAM_INGRESS.service);
  if (annotations) annotate(service, annotations);
  if (serviceType) service.spec.type = serviceType;
  if (service.spec.type === "ClusterIP" && !isExposed(address)) return [];
  publishPort(service.spec.ports, address);
  const targets = unique<number>(service.spec.ports.map(({ targetPort }: Loose) => targetPort));
  const ports = targets.map((port) => ({ port, protocol: "TCP" }));
  return [
    {
      apiVersion: "networking.k8s.io/v1",
      kind: "NetworkPolicy",
      metadata: { name: "allow-outside-to-ingressgateway", namespace: service.metadata.namespace },
      spec: {
        podSelector: { matchLabels: { ...service.spec.selector } },
        policyTypes: ["Ingress"],
        ingress: [{ ports }],
      },
    },
  ];
}

/** Makes the port that people type lead to the proxy's listener. Ports 80 and 443 stay, as Gateways name them. */
function publishPort(ports: Loose[], address: PublicAddress): void {
  const { scheme, endsTls, serviceType, port = defaultPortOf(address) } = address;
  const listener = ports.find((each) => each.port === (endsTls ? 443 : 80));
  // Where TLS ends in front, or the port is no node port, it belongs to something between the browser and the nodes.
  const isNodePort = (endsTls || scheme === "http") && port >= NODE_PORTS.least && port <= NODE_PORTS.most;
  if (serviceType === "NodePort" && isNodePort) listener.nodePort = port;
  if (serviceType !== "LoadBalancer") return;
  const present = ports.find((each) => each.port === port);
  if (present) present.targetPort = listener.targetPort;
  else
    ports.push({
      name: endsTls ? "https-public" : "http-public",
      port,
      protocol: "TCP",
      targetPort: listener.targetPort,
    });
}
