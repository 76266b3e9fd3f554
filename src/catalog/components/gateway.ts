import type { Settings } from "../../config/component-schema";
import { KubeflowError } from "../../errors";
import { annotate, type Manifest } from "../../manifest/manifest";
import { type Entrance, UPSTREAM_GATEWAY, UPSTREAM_INGRESS } from "../../transform/routes";
import { type Definition, mustFind, without } from "../definition";
import { entranceOf, ownsIngress } from "../entrance";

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
      ? [...shipped, ...expose(shipped, settings)]
      : without(shipped, /^istio-ingressgateway/);
    if (settings.existing)
      return { objects: objects.filter((each) => each !== object), external: [configure(object, entrance)] };
    configure(object, entrance);
    return { objects: [...objects, ...serveHttps(object, entrance, settings.tls)] };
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

function configure(object: Manifest, { name, namespace, hostname, ingress }: Entrance): Manifest {
  Object.assign(object.metadata, { name, namespace });
  if (ingress.selector) object.spec.selector = { ...ingress.selector };
  if (hostname) for (const server of object.spec.servers) server.hosts = [hostname];
  return object;
}

/** Upstream's policies admit only traffic from inside the cluster, which a port forward hides. */
function expose(objects: readonly Manifest[], { serviceType, annotations, hostname }: GatewaySettings): Manifest[] {
  const service = mustFind(objects, "Service", UPSTREAM_INGRESS.service);
  if (annotations) annotate(service, annotations);
  if (serviceType) service.spec.type = serviceType;
  if (service.spec.type === "ClusterIP" && !hostname) return [];
  const ports = service.spec.ports.map(({ targetPort }: { targetPort: number }) => ({
    port: targetPort,
    protocol: "TCP",
  }));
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

/** Istio reads a Gateway's certificate from the namespace of its pods, wherever the Gateway is. */
function serveHttps(object: Manifest, { name, hostname, ingress }: Entrance, tls: GatewaySettings["tls"]): Manifest[] {
  if (!tls || tls.external) return [];
  const metadata = { name: tls.secretName ?? `${name}-tls`, namespace: ingress.namespace };
  const [http] = object.spec.servers;
  http.tls = { httpsRedirect: true };
  object.spec.servers.push({
    hosts: [...http.hosts],
    port: { name: "https", number: 443, protocol: "HTTPS" },
    tls: { mode: "SIMPLE", credentialName: metadata.name },
  });
  if (tls.issuer) {
    const spec = {
      secretName: metadata.name,
      dnsNames: [hostname],
      issuerRef: { ...tls.issuer, group: "cert-manager.io" },
    };
    return [{ apiVersion: "cert-manager.io/v1", kind: "Certificate", metadata, spec }];
  }
  const stringData = { "tls.crt": tls.certificate, "tls.key": tls.privateKey };
  return tls.certificate ? [{ apiVersion: "v1", kind: "Secret", metadata, type: "kubernetes.io/tls", stringData }] : [];
}
