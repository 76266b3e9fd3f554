import { isDeclared } from "../../cluster/users-objects";
import { KubeflowError, ReleaseMismatch } from "../../errors";
import { type Filter, filtered, type Manifest, unique } from "../../manifest";
import { textsIn } from "../../transform/typed-text";
import { before, mustFind, server, without, type MemberSpec } from "../base";
import { istioIn, objectsWithIstio, PROXY } from "../istio/provides";
import { refusePlainHttp } from "./address";
import { providedSecretOf } from "./certificate";
import { FRONTS, frontOf } from "./front";
import { checkExistingGateway, lookUp } from "./others";
import { gatewayOf, ownsIngress, UPSTREAM_GATEWAY, UPSTREAM_INGRESS } from "./provides";
import type { ResolvedGateway } from "./provides";
import { rewriteReferences } from "./references";
import { expose } from "./service";
import { type GatewayConfig, gatewaySchema, type GatewaySettings } from "./settings";
import { serveHttps } from "./tls";

/** Where Istio's gateway pods say that they serve. On port 80, a request for `/` with no host name of ours gets a 404. */
const PROXY_HEALTH = { portName: "status-port", port: 15021, path: "/healthz/ready" };

const NOT_ISTIOS =
  "`gateway.existing` means an Istio Gateway, as `kubectl get gateways.networking.istio.io -A` lists them. For any other, remove it and set `gateway.front`.";

/** Upstream's mesh denies whatever no policy allows, and the servers in `kubeflow` rely on that. An existing one may not. */
const DENY_BY_DEFAULT = {
  apiVersion: "security.istio.io/v1",
  kind: "AuthorizationPolicy",
  metadata: { name: "kubeflow-deny-by-default", namespace: "kubeflow" },
  spec: {},
};

export const gateway: MemberSpec<"Gateway", GatewaySettings, GatewayConfig> = {
  id: "gateway",
  className: "Gateway",
  settings: gatewaySchema,
  presets: ["all-in-one", "trainer"],
  source: {
    overlays: [
      { path: /^common\/istio[^/]*\/kubeflow-istio-resources\// },
      { path: /^common\/istio[^/]*\/istio-(crds|namespace|install)\//, names: /^istio-ingressgateway/ },
    ],
    optionalObjects: FRONTS,
  },
  requires: ({ tls }) => (tls?.issuer ? ["istio", "certManager"] : ["istio"]),
  sharedNamespaces(settings, enabled) {
    const { namespace, ingress, meshNamespace } = gatewayOf(enabled);
    return settings.existing || [ingress.namespace, meshNamespace].includes(namespace)
      ? ["kubeflow"]
      : ["kubeflow", namespace];
  },
  build(settings, context) {
    const { upstream, enabled } = context;
    const resolved = gatewayOf(enabled);
    refuseUnusable(settings, resolved, ownsIngress(enabled), istioIn(enabled)?.scopeGatewayToNamespace);
    const shipped = objectsWithIstio("gateway", upstream, enabled);
    const object = mustFind(shipped, "Gateway", UPSTREAM_GATEWAY.name);
    if (object.metadata.namespace !== UPSTREAM_GATEWAY.namespace)
      throw new ReleaseMismatch(
        `This release's Gateway is not in ${UPSTREAM_GATEWAY.namespace}, where routes look for it.`,
      );
    const objects = ownsIngress(enabled)
      ? [...shipped, ...expose(shipped, settings, resolved.address)]
      : without(shipped, /^istio-ingressgateway/);
    const servesModels = Boolean(enabled.kserve) && ownsIngress(enabled);
    // Knative also serves each model by a path on the platform's own host.
    const hasModelHosts = servesModels && !enabled.knative;
    const backend = {
      ...resolved.ingress,
      health: PROXY_HEALTH,
      isClusterIp: ownsIngress(enabled) && resolved.address.serviceType === "ClusterIP",
      hasSubdomains: servesModels,
      hasModelHosts,
    };
    const front = frontOf(settings, backend, context);
    if (istioIn(enabled)?.existing) objects.push(structuredClone(DENY_BY_DEFAULT));
    if (settings.existing) {
      const reference = { ...object, metadata: { name: resolved.name, namespace: resolved.namespace } };
      const { found, mayRead } = lookUp(reference, context);
      if (found) checkExistingGateway(found, resolved.address.host);
      return {
        ...front,
        mayRead: [...mayRead, ...(front.mayRead ?? [])],
        objects: [...objects.filter((each) => each !== object), ...front.objects],
        external: [configure(object, resolved, false), ...(front.external ?? [])],
        adviceFor: (missing) => front.adviceFor?.(missing) ?? NOT_ISTIOS,
      };
    }
    configure(object, resolved, !istioIn(enabled)?.existing);
    const { tls } = settings;
    // TLS ends either at the front or at the pods.
    const entry =
      tls && resolved.address.endsTls ? serveHttps(object, resolved, { tls, hasModelHosts }, context) : front;
    const provided = tls && providedSecretOf(tls, resolved.ingress.namespace);
    return { ...entry, objects: [...objects, ...entry.objects], namedSecrets: provided && [provided] };
  },
  check: (settings, { common }) => refusePlainHttp(settings, common),
  editAll: (shipped, usersOwn, enabled) => rewriteReferences(shipped, usersOwn, gatewayOf(enabled), textsIn(enabled)),
  workloads: {
    [UPSTREAM_INGRESS.service]: PROXY,
  },
  facts: {
    orderings: before(server(UPSTREAM_INGRESS.service), FRONTS, "is its backend"),
    readyCondition: ({ kind, metadata }) => (FRONTS.includes(`${kind}/${metadata.name}`) ? "Accepted" : undefined),
  },
  preflight: {
    usages: [
      {
        used: { apiVersion: "networking.istio.io/v1beta1", kind: "Gateway" },
        user: { apiVersion: "networking.istio.io/v1beta1", kind: "VirtualService" },
        uses: (route, { name, namespace }) =>
          isDeclared(route) &&
          route.spec?.gateways?.some(
            (each: string) =>
              each === `${namespace}/${name}` || (each === name && route.metadata.namespace === namespace),
          ),
      },
    ],
  },
};

function refuseUnusable(settings: GatewayConfig, resolved: ResolvedGateway, ownsPods: boolean, isScoped = false): void {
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
    ...(isScoped && resolved.namespace !== resolved.ingress.namespace
      ? [
          `gateway.namespace: with \`scopeGatewayToNamespace\` Istio ignores a Gateway outside its pods' namespace. Set it to ${resolved.ingress.namespace}, or leave it out.`,
        ]
      : []),
  ];
  if (problems.length > 0) throw new KubeflowError("The gateway's settings cannot work together:", ...problems);
}

/** Knative serves each model at a subdomain. An existing mesh gets none, because its login covers only the host. */
function configure(
  object: Manifest,
  { name, namespace, address: { host }, ingress }: ResolvedGateway,
  hasSubdomains: boolean,
): Manifest {
  Object.assign(object.metadata, { name, namespace });
  if (ingress.selector) object.spec.selector = { ...ingress.selector };
  if (!host) return object;
  // Istio applies a route for the host `*`, such as the volume browser's, to an IP address only if the Gateway lists
  // `*` too.
  const forms: Filter[] = ["gatewayHost", "routeHost", ...(hasSubdomains ? (["subdomains"] as const) : [])];
  for (const server of object.spec.servers) server.hosts = unique(forms.map((form) => filtered(host, form)));
  return object;
}
