// The route by which the cluster's own Gateway or Ingress controller leads to a Service of ours.
import type { BuildResult } from "../../blueprint/spec";
import { GATEWAY_API, type Manifest } from "../../manifest";
import type { Pattern } from "../../plan/model";
import { openPorts } from "../../transform/network-policy";
import { addressOf } from "./address";
import { certificateOf, providedSecretOf, SOLVER_LABELS, SOLVER_PORT } from "./certificate";
import type { GatewayConfig } from "./settings";

const FRONT = "kubeflow-front";
/** The routes that `frontOf` may make, as a component's facts name them. */
export const FRONTS: Pattern[] = [`HTTPRoute/${FRONT}`, `Ingress/${FRONT}`];

type Front = NonNullable<GatewayConfig["front"]>;

/**
 * By default ingress-nginx refuses a body over 1 MB and a session's long cookies, and ends an idle WebSocket after a
 * minute. Other controllers ignore these.
 */
const NGINX = {
  "nginx.ingress.kubernetes.io/proxy-body-size": "0",
  "nginx.ingress.kubernetes.io/proxy-request-buffering": "off",
  "nginx.ingress.kubernetes.io/proxy-buffer-size": "16k",
  "nginx.ingress.kubernetes.io/proxy-read-timeout": "3600",
  "nginx.ingress.kubernetes.io/proxy-send-timeout": "3600",
};

const HTTP_ROUTE_CRD: Manifest = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `httproutes.${GATEWAY_API}` },
  spec: {
    group: GATEWAY_API,
    scope: "Namespaced",
    names: { kind: "HTTPRoute", plural: "httproutes" },
    versions: [{ name: "v1", served: true, storage: true }],
  },
};

/** What the cluster must already have for this front. */
export function providersOf({ httpRoute, ingress }: Front): Required<Pick<BuildResult, "external" | "adviceFor">> {
  const gateways = (httpRoute?.parentRefs ?? []).map(({ name, namespace }) => ({
    apiVersion: `${GATEWAY_API}/v1`,
    kind: "Gateway",
    metadata: { name, namespace },
  }));
  const name = ingress?.className;
  const external = httpRoute
    ? [...gateways, structuredClone(HTTP_ROUTE_CRD)]
    : name
      ? [{ apiVersion: "networking.k8s.io/v1", kind: "IngressClass", metadata: { name } }]
      : [];
  const advice = httpRoute
    ? "Under `gateway.front.httpRoute.parentRefs`, name one that `kubectl get gateways.gateway.networking.k8s.io -A` lists."
    : "Set `gateway.front.ingress.className` to one that `kubectl get ingressclasses` lists.";
  return { external, adviceFor: (object) => (external.includes(object) ? advice : undefined) };
}

/** Publishes port 80 of a Service. `hasModelHosts` says that each model has a name of its own below the host. */
export function frontOf(
  gateway: GatewayConfig,
  { namespace, service }: { namespace: string; service: string },
  hasModelHosts: boolean,
): BuildResult {
  const { front, tls } = gateway;
  if (!front) return { objects: [] };
  const { host = "" } = addressOf(gateway);
  const hosts = [host, ...(hasModelHosts ? [`*.${host}`] : [])];
  const metadata = { name: FRONT, namespace };
  if (front.httpRoute) {
    const rule = {
      backendRefs: [{ name: service, port: 80 }],
      // Some controllers otherwise end each request after 15 s, which cuts off uploads and slow models.
      timeouts: { request: "0s" },
    };
    const spec = { parentRefs: structuredClone(front.httpRoute.parentRefs), hostnames: hosts, rules: [rule] };
    return { objects: [{ apiVersion: `${GATEWAY_API}/v1`, kind: "HTTPRoute", metadata, spec }], ...providersOf(front) };
  }

  const { className, annotations } = front.ingress ?? {};
  const provided = tls && providedSecretOf(tls, namespace);
  const secret = { name: provided?.name ?? `${FRONT}-tls`, namespace };
  const rules = hosts.map((each) => ({
    host: each,
    http: { paths: [{ path: "/", pathType: "Prefix", backend: { service: { name: service, port: { number: 80 } } } }] },
  }));
  const ingress = {
    apiVersion: "networking.k8s.io/v1",
    kind: "Ingress",
    metadata: { ...metadata, annotations: { ...NGINX, ...annotations } },
    spec: {
      ...(className && { ingressClassName: className }),
      ...(tls && !tls.external && { tls: [{ hosts, secretName: secret.name }] }),
      rules,
    },
  };
  const solver = { ...ingress, spec: { selector: SOLVER_LABELS } };
  return {
    objects: [
      ingress,
      ...(tls ? certificateOf(tls, host, secret, hasModelHosts) : []),
      ...(tls?.issuer ? [openPorts("allow-front-to-acme-solver", solver, [SOLVER_PORT])] : []),
    ],
    namedSecrets: provided && [provided],
    ...providersOf(front),
  };
}
