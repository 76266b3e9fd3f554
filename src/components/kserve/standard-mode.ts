import type { BuildResult, EnabledComponents } from "../../blueprint/spec";
import { editEmbeddedJson, filtered, type Manifest } from "../../manifest";
import { gatewayOf, type ResolvedGateway } from "../gateway/provides";
import { LOGIN_ROUTE } from "../oauth2-proxy/provides";
import { PLAIN_PORT, servesIngresses } from "./address";

/** The cluster may have a class called `istio` that leads to other proxies, which require no login. */
const INGRESS_CLASS = "kubeflow";

/** Marks a request that arrived over TLS. A caller who sets it by hand exposes only their own token. */
const HANDED_ON = "kubeflow-via-tls";

const NO_ROUTES =
  "Without Knative, KServe publishes models through the gateway pods that the library runs. These are somebody else's, so models are reachable only inside the cluster.";

/** Switches to the standard mode, with these values in the `ingress` part of KServe's configuration. */
export function deployPlainly({ data }: Manifest, values: object): void {
  editEmbeddedJson(data, "deploy", (deploy) => (deploy.defaultDeploymentMode = "Standard"));
  editEmbeddedJson(data, "ingress", (ingress) => {
    // An Ingress cannot strip a prefix, so KServe routes by path only through Knative.
    delete ingress.pathTemplate;
    Object.assign(ingress, values);
  });
}

/**
 * Without Knative, or where a model asks for it, KServe makes a Deployment and an Ingress for a host name of its own.
 * Istio serves that Ingress on port 80 of the gateway's pods, where the login applies to every host.
 */
export function serveStandardMode(
  config: Manifest,
  enabled: EnabledComponents,
): Pick<BuildResult, "objects" | "warnings"> {
  const isPublished = servesIngresses(enabled);
  const values = { ingressClassName: INGRESS_CLASS, disableIngressCreation: !isPublished };
  if (enabled.knative) editEmbeddedJson(config.data, "ingress", (ingress) => Object.assign(ingress, values));
  else deployPlainly(config, values);
  if (!isPublished) return { objects: [], warnings: enabled.knative ? [] : [NO_ROUTES] };
  const ingressClass = {
    apiVersion: "networking.k8s.io/v1",
    kind: "IngressClass",
    metadata: { name: INGRESS_CLASS },
    spec: { controller: "istio.io/ingress-controller" },
  };
  return { objects: [ingressClass, ...overHttpsOnly(gatewayOf(enabled))] };
}

/**
 * KServe's Ingresses have no TLS, so a request for a model over HTTPS is handed on to the gateway's own port 80. Any other
 * request there is refused, so that nobody goes on sending tokens unencrypted.
 */
function overHttpsOnly({ name, namespace, address, ingress }: ResolvedGateway): Manifest[] {
  if (!address.endsTls) return [];
  const models = `*.${filtered(address.host ?? "*", "modelDomain")}`;
  const destination = { host: `${ingress.service}.${ingress.namespace}.svc.cluster.local`, port: { number: 80 } };
  const route = {
    hosts: [models],
    gateways: [`${namespace}/${name}`],
    http: [
      // The login applies again on port 80, which then takes the credentials off.
      {
        name: LOGIN_ROUTE,
        match: [{ port: 443 }],
        headers: { request: { set: { [HANDED_ON]: "true" } } },
        route: [{ destination }],
      },
    ],
  };
  const unencrypted = {
    to: [{ operation: { hosts: [models, `${models}:80`], ports: [String(PLAIN_PORT)] } }],
    when: [{ key: `request.headers[${HANDED_ON}]`, notValues: ["true"] }],
  };
  return [
    {
      apiVersion: "networking.istio.io/v1beta1",
      kind: "VirtualService",
      metadata: { name: "kserve-models", namespace: "kubeflow" },
      spec: route,
    },
    {
      apiVersion: "security.istio.io/v1beta1",
      kind: "AuthorizationPolicy",
      metadata: { name: "kserve-models-https-only", namespace: ingress.namespace },
      spec: { selector: { matchLabels: { app: ingress.service } }, action: "DENY", rules: [unencrypted] },
    },
  ];
}
