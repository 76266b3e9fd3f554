import { isDeepStrictEqual } from "node:util";
import { editStrings, filtered, isCrd, visitHolders } from "../../manifest";
import type { Manifest, V1LabelSelector, V1NetworkPolicyPeer } from "../../manifest";
import { replacerOf, type Typed } from "../../transform/typed-text";
import { needsInsecureCookies, renamedGatewayOf, UPSTREAM_GATEWAY, UPSTREAM_INGRESS } from "./provides";
import type { Ingress, ResolvedGateway } from "./provides";

/** Rewrites every reference to the gateway: in routes, in policies, and in the controllers that create routes later. */
export function rewriteReferences(
  shipped: readonly Manifest[],
  usersOwn: readonly Manifest[],
  resolved: ResolvedGateway,
  typed: readonly Typed[],
): void {
  const objects = shipped.filter((object) => !isCrd(object));
  const renamed = renamedGatewayOf(resolved);
  if (renamed) {
    attachRoutes([...objects, ...usersOwn], renamed);
    const replace = replacerOf(/(?<![\w-])kubeflow\/kubeflow-gateway(?![\w-])/g, typed);
    editStrings(objects, (text) => replace(text, () => renamed));
  }
  pointAtPods(objects, resolved, typed);
  if (resolved.address.host) restrictToHost(objects, resolved.address.host);
  if (!needsInsecureCookies(resolved.address)) return;
  editStrings(objects, (text, key, holder) =>
    key.endsWith("APP_SECURE_COOKIES") || (key === "value" && holder.name === "APP_SECURE_COOKIES") ? "false" : text,
  );
}

/** A route that names the gateway as upstream does means the platform's, whatever that is called here. */
function attachRoutes(objects: readonly Manifest[], renamed: string): void {
  const { name, namespace } = UPSTREAM_GATEWAY;
  for (const { kind, metadata, spec } of objects) {
    const spellings = [`${namespace}/${name}`, ...(metadata.namespace === namespace ? [name] : [])];
    if (kind === "VirtualService" && spec?.gateways)
      spec.gateways = spec.gateways.map((each: string) => (spellings.includes(each) ? renamed : each));
  }
}

function pointAtPods(
  objects: readonly Manifest[],
  { ingress, meshNamespace }: ResolvedGateway,
  typed: readonly Typed[],
): void {
  const principal = ({ namespace, serviceAccount }: Ingress): string => `/ns/${namespace}/sa/${serviceAccount}`;
  if (isDeepStrictEqual(ingress, { ...UPSTREAM_INGRESS, selector: undefined }) && meshNamespace === "istio-system")
    return;
  // Knative's objects have already been moved to the mesh's namespace.
  const oldHost = new RegExp(
    `${UPSTREAM_INGRESS.service}\\.(?:${UPSTREAM_INGRESS.namespace}|${meshNamespace})\\.svc`,
    "g",
  );
  const [inPrincipals, inHosts] = [new RegExp(principal(UPSTREAM_INGRESS), "g"), oldHost].map((each) =>
    replacerOf(each, typed),
  );
  editStrings(objects, (text) => inPrincipals(text, () => principal(ingress)));
  editStrings(objects, (text) => inHosts(text, () => `${ingress.service}.${ingress.namespace}.svc`));
  for (const object of objects) {
    if (object.kind === "NetworkPolicy") admitPods(object, ingress, meshNamespace);
    if (
      /^(AuthorizationPolicy|RequestAuthentication)$/.test(object.kind) &&
      object.spec?.selector?.matchLabels?.app === UPSTREAM_INGRESS.service
    ) {
      object.metadata.namespace = ingress.namespace;
      if (ingress.selector) object.spec.selector.matchLabels = { ...ingress.selector };
    }
    if (object.kind === "EnvoyFilter" && object.spec?.workloadSelector?.labels?.app === UPSTREAM_INGRESS.service) {
      object.metadata.namespace = ingress.namespace;
      if (ingress.selector) object.spec.workloadSelector.labels = { ...ingress.selector };
    }
  }
}

/** Wherever a policy admits upstream's gateway pods or Istio's namespace, it admits the real ones. */
function admitPods(policy: Manifest, ingress: Ingress, meshNamespace: string): void {
  const inNamespace = (name: string): V1LabelSelector => ({ matchLabels: { "kubernetes.io/metadata.name": name } });
  visitHolders(policy.spec.ingress, (rule) => {
    if (!Array.isArray(rule.from)) return;
    rule.from = rule.from.flatMap((peer: V1NetworkPolicyPeer) => {
      if (!JSON.stringify(peer.namespaceSelector ?? {}).includes('"istio-system"')) return [peer];
      const pods = JSON.stringify(peer.podSelector ?? {});
      const podSelector =
        peer.podSelector &&
        (ingress.selector ? { matchLabels: { ...ingress.selector } } : structuredClone(peer.podSelector));
      const gateway = { namespaceSelector: inNamespace(ingress.namespace), ...(podSelector && { podSelector }) };
      const mesh = { ...peer, namespaceSelector: inNamespace(meshNamespace) };
      if (pods === "{}" || pods.includes("cluster-local-gateway"))
        return isDeepStrictEqual(gateway, mesh) ? [mesh] : [mesh, gateway];
      return [pods.includes(UPSTREAM_INGRESS.service) ? gateway : mesh];
    });
  });
}

function restrictToHost(objects: readonly Manifest[], host: string): void {
  const routeHost = filtered(host, "routeHost");
  for (const { kind, spec } of objects) {
    if (kind === "VirtualService" && spec?.gateways && isDeepStrictEqual(spec.hosts, ["*"])) spec.hosts = [routeHost];
  }
  for (const { kind, data } of objects) if (kind === "ConfigMap" && data?.ISTIO_HOST) data.ISTIO_HOST = routeHost;
}
