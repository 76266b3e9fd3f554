// The route by which the cluster's own Gateway or Ingress controller leads to a Service of ours.
import type { BuildContext, BuildResult } from "../../blueprint/spec";
import { conventionalPlural, GATEWAY_API, groupOf, type Manifest } from "../../manifest";
import type { Pattern } from "../../plan/model";
import { openPorts } from "../../transform/network-policy";
import { addressOf } from "./address";
import { certificateOf, providedSecretOf, SOLVER_LABELS, SOLVER_PORT } from "./certificate";
import { type Backend, gkePolicies, ingressAnnotations, isGkes } from "./controllers";
import { lookUp } from "./others";
import { checkAlb, httpsOnly, secureListenersOf } from "./plain-http";
import type { GatewayConfig } from "./settings";

const FRONT = "kubeflow-front";
/** The routes that `frontOf` may make, as a component's facts name them. */
export const FRONTS: Pattern[] = [`HTTPRoute/${FRONT}`, `Ingress/${FRONT}`];

type Front = NonNullable<GatewayConfig["front"]>;

/** The CRD that others must have installed for a namespaced kind of version 1. */
function definitionOf(group: string, kind: string): Manifest {
  const plural = conventionalPlural(kind);
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: "Namespaced",
      names: { kind, plural },
      versions: [{ name: "v1", served: true, storage: true }],
    },
  };
}

function gatewaysOf(httpRoute: Front["httpRoute"]): Manifest[] {
  return (httpRoute?.parentRefs ?? []).map(({ name, namespace }) => ({
    apiVersion: `${GATEWAY_API}/v1`,
    kind: "Gateway",
    metadata: { name, namespace },
  }));
}

/** What the cluster must already have for this front. */
export function providersOf({ httpRoute, ingress }: Front): Required<Pick<BuildResult, "external" | "adviceFor">> {
  const name = ingress?.className;
  const external = httpRoute
    ? [...gatewaysOf(httpRoute), definitionOf(GATEWAY_API, "HTTPRoute")]
    : name
      ? [{ apiVersion: "networking.k8s.io/v1", kind: "IngressClass", metadata: { name } }]
      : [];
  const advice = httpRoute
    ? "Under `gateway.front.httpRoute.parentRefs`, name one that `kubectl get gateways.gateway.networking.k8s.io -A` lists."
    : "Set `gateway.front.ingress.className` to one that `kubectl get ingressclasses` lists.";
  return { external, adviceFor: (object) => (external.includes(object) ? advice : undefined) };
}

/** Publishes port 80 of a Service. */
export function frontOf(gateway: GatewayConfig, backend: Backend, context: BuildContext): BuildResult {
  const { front, tls } = gateway;
  if (!front) return { objects: [] };
  const { namespace, service, hasSubdomains, hasModelHosts = false } = backend;
  const { host = "" } = addressOf(gateway);
  const hosts = [host, ...(hasSubdomains ? [`*.${host}`] : [])];
  if (front.httpRoute) return routeOf(front.httpRoute, hosts, Boolean(tls), backend, context);

  const { className, annotations } = front.ingress ?? {};
  const providers = providersOf(front);
  const [ingressClass] = providers.external.map((each) => lookUp(each, context));
  checkAlb(gateway, ingressClass?.found, context);
  const provided = tls && providedSecretOf(tls, namespace);
  const secret = { name: provided?.name ?? `${FRONT}-tls`, namespace };
  const rules = hosts.map((each) => ({
    host: each,
    http: { paths: [{ path: "/", pathType: "Prefix", backend: { service: { name: service, port: { number: 80 } } } }] },
  }));
  const ingress = {
    apiVersion: "networking.k8s.io/v1",
    kind: "Ingress",
    metadata: {
      name: FRONT,
      namespace,
      annotations: { ...httpsOnly(gateway), ...ingressAnnotations(backend, annotations) },
    },
    spec: {
      ...(className && { ingressClassName: className }),
      // A name stays here even if the certificate leaves it out, because a controller serves any other over plain HTTP.
      ...(tls && !tls.external && { tls: [{ hosts, secretName: secret.name }] }),
      rules,
    },
  };
  const solver = { ...ingress, spec: { selector: SOLVER_LABELS } };
  const certificate = tls && certificateOf(tls, { host, hasModelHosts }, secret, context);
  return {
    ...certificate,
    objects: [
      ingress,
      ...(certificate?.objects ?? []),
      ...(tls?.issuer ? [openPorts("allow-front-to-acme-solver", solver, [SOLVER_PORT])] : []),
    ],
    namedSecrets: provided && [provided],
    mayRead: [...(certificate?.mayRead ?? []), ...(ingressClass?.mayRead ?? [])],
    ...providers,
  };
}

function routeOf(
  httpRoute: NonNullable<Front["httpRoute"]>,
  hostnames: string[],
  isSecure: boolean,
  backend: Backend,
  context: BuildContext,
): BuildResult {
  const parents = gatewaysOf(httpRoute).map((gateway) => lookUp(gateway, context));
  const isOnGke = parents.some(({ found }) => isGkes(found, context));
  const rule = {
    backendRefs: [{ name: backend.service, port: 80 }],
    // Some controllers otherwise end each request after 15 s, which cuts off uploads and slow models. GKE's refuses the field.
    ...(!isOnGke && { timeouts: { request: "0s" } }),
  };
  const parentRefs = httpRoute.parentRefs.flatMap((reference, at) =>
    secureListenersOf(reference, isSecure ? parents[at].found : undefined, hostnames[0]),
  );
  const route = {
    apiVersion: `${GATEWAY_API}/v1`,
    kind: "HTTPRoute",
    metadata: { name: FRONT, namespace: backend.namespace },
    spec: { parentRefs, hostnames, rules: [rule] },
  };
  const policies = isOnGke ? gkePolicies(backend, FRONT) : [];
  const definitions = policies.map((policy) => definitionOf(groupOf(policy), policy.kind));
  const { external, adviceFor } = providersOf({ httpRoute });
  return {
    objects: [route, ...policies],
    mayRead: parents.flatMap(({ mayRead }) => mayRead),
    external: [...external, ...definitions],
    adviceFor: (object) =>
      definitions.includes(object) ? "Enable Gateway API on the GKE cluster." : adviceFor(object),
  };
}
