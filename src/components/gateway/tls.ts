import type { BuildContext, BuildResult } from "../../blueprint/spec";
import { filtered, type Manifest } from "../../manifest";
import { authorityOf } from "./address";
import { certificateOf, providedSecretOf, SOLVER_LABELS, SOLVER_PORT, type Tls } from "./certificate";
import { ACME_CHALLENGE, type ResolvedGateway } from "./provides";

/** Adds HTTPS to a Gateway, and returns the other objects that it takes. `hasModelHosts` says that each model has a name of its own. */
export function serveHttps(
  gateway: Manifest,
  resolved: ResolvedGateway,
  { tls, hasModelHosts }: { tls: Tls; hasModelHosts: boolean },
  context: BuildContext,
): BuildResult {
  const { name, address, ingress } = resolved;
  const { host = "" } = address;
  const existing = providedSecretOf(tls, ingress.namespace)?.name;
  // Istio reads a Gateway's certificate from the namespace of its pods, wherever the Gateway is.
  const metadata = { name: existing ?? `${name}-tls`, namespace: ingress.namespace };
  const [http] = gateway.spec.servers;
  gateway.spec.servers.push({
    hosts: [...http.hosts],
    port: { name: "https", number: 443, protocol: "HTTPS" },
    tls: { mode: "SIMPLE", credentialName: metadata.name },
  });
  // Istio's built-in redirect to HTTPS cannot exempt the ACME path, and always leads to port 443.
  const needsRoutes = tls.issuer !== undefined || address.port !== undefined;
  if (!needsRoutes) http.tls = { httpsRedirect: true };
  const certificate = certificateOf(tls, { host, hasModelHosts }, metadata, context);
  const routes = needsRoutes ? splitOffHttp(gateway, resolved, tls) : [];
  return { ...certificate, objects: [...certificate.objects, ...routes] };
}

/** Moves port 80 to a Gateway of its own. No app's route names that one, so no app is served over plain HTTP. */
function splitOffHttp(
  gateway: Manifest,
  { name, namespace, address, ingress }: ResolvedGateway,
  { issuer }: Tls,
): Manifest[] {
  const { apiVersion, spec } = gateway;
  const { host = "" } = address;
  const http = `${name}-http`;
  const server = { ...spec.servers.shift(), hosts: [filtered(host, "gatewayHost")] };
  // cert-manager starts a solver pod beside the Certificate. This reaches it whatever ingress class the issuer names.
  const solver = {
    apiVersion: "v1",
    kind: "Service",
    metadata: { name: "kubeflow-acme-solver", namespace: ingress.namespace },
    spec: { selector: { ...SOLVER_LABELS }, ports: [{ name: "http", port: SOLVER_PORT }] },
  };
  const solverHost = `${solver.metadata.name}.${ingress.namespace}.svc.cluster.local`;
  const challenge = {
    match: [{ uri: { prefix: ACME_CHALLENGE } }],
    route: [{ destination: { host: solverHost, port: { number: SOLVER_PORT } } }],
    // The solver of another Certificate in that namespace answers 404, and Istio retries on a different pod.
    retries: { attempts: 5, retryOn: "404,connect-failure" },
  };
  const routes = (suffix: string, gateways: string[], route: object): Manifest => ({
    apiVersion,
    kind: "VirtualService",
    metadata: { name: `${name}-${suffix}`, namespace },
    spec: {
      hosts: [filtered(host, "routeHost")],
      gateways: gateways.map((each) => `${namespace}/${each}`),
      http: [route],
    },
  });
  return [
    {
      apiVersion,
      kind: "Gateway",
      metadata: { name: http, namespace },
      spec: { selector: { ...spec.selector }, servers: [server] },
    },
    // Istio tries a route with no condition last, whichever VirtualService it is in.
    routes("redirect", [http], { redirect: { scheme: "https", authority: authorityOf(address) } }),
    // The challenge's path needs no login, so over HTTPS too it must lead to no app.
    ...(issuer ? [solver, routes("acme", [name, http], challenge)] : []),
  ];
}
