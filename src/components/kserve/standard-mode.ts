import type { BuildResult, EnabledComponents } from "../../blueprint/spec";
import { editEmbeddedJson, filtered, type Manifest } from "../../manifest";
import { gatewayIn, gatewayOf, ownsIngress, type ResolvedGateway } from "../gateway/provides";

/** The cluster may have a class called `istio` that leads to other proxies, which require no login. */
const INGRESS_CLASS = "kubeflow";

const NO_ROUTES =
  "Without Knative, KServe publishes models through the gateway pods that the library runs. These are somebody else's, so models are reachable only inside the cluster.";

/**
 * Without Knative, KServe gives each model a Deployment and an Ingress for a host name of its own. Istio serves that
 * Ingress on port 80 of the gateway's pods, where the login applies to every host.
 */
export function useStandardMode(
  { data }: Manifest,
  enabled: EnabledComponents,
): Pick<BuildResult, "objects" | "warnings"> {
  const isPublished = ownsIngress(enabled) && !gatewayIn(enabled)?.existing;
  editEmbeddedJson(data, "deploy", (deploy) => (deploy.defaultDeploymentMode = "Standard"));
  editEmbeddedJson(data, "ingress", (ingress) => {
    // An Ingress cannot strip a prefix, so KServe routes by path only through Knative or the Gateway API.
    delete ingress.pathTemplate;
    Object.assign(ingress, { ingressClassName: INGRESS_CLASS, disableIngressCreation: !isPublished });
  });
  if (!isPublished) return { objects: [], warnings: [NO_ROUTES] };
  const ingressClass = {
    apiVersion: "networking.k8s.io/v1",
    kind: "IngressClass",
    metadata: { name: INGRESS_CLASS },
    spec: { controller: "istio.io/ingress-controller" },
  };
  return { objects: [ingressClass, ...httpsRoute(gatewayOf(enabled))] };
}

/** KServe's Ingresses have no TLS, so a request for a model over HTTPS is handed on to the gateway's own port 80. */
function httpsRoute({ name, namespace, address, ingress }: ResolvedGateway): Manifest[] {
  if (!address.endsTls || !address.host) return [];
  const destination = { host: `${ingress.service}.${ingress.namespace}.svc.cluster.local`, port: { number: 80 } };
  const spec = {
    hosts: [`*.${filtered(address.host, "modelDomain")}`],
    gateways: [`${namespace}/${name}`],
    http: [{ match: [{ port: 443 }], route: [{ destination }] }],
  };
  return [
    {
      apiVersion: "networking.istio.io/v1beta1",
      kind: "VirtualService",
      metadata: { name: "kserve-models", namespace: "kubeflow" },
      spec,
    },
  ];
}
