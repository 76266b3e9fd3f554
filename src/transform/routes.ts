import { isDeepStrictEqual } from "node:util";
import { findObject, stableName } from "../manifest/identity";
import { isDefinition, type Loose, type Manifest } from "../manifest/manifest";
import { filtered } from "../manifest/placeholder";
import { setEnv } from "../manifest/pods";
import { editStrings, visitHolders } from "../manifest/walk";
import { editEmbeddedJson } from "../manifest/yaml";
import {
  type Entrance,
  type Ingress,
  isExposed,
  type PublicAddress,
  UPSTREAM_GATEWAY,
  UPSTREAM_INGRESS,
} from "./entrance";

/** Rewrites every reference to the gateway: in routes, in policies, and in the controllers that create routes later. */
export function applyEntrance(all: readonly Manifest[], entrance: Entrance): void {
  const objects = all.filter((object) => !isDefinition(object));
  pointAtGateway(objects, entrance);
  pointAtPods(objects, entrance);
  if (entrance.address.host) restrictToHost(objects, entrance.address.host);
  followScheme(objects, entrance.address);
}

/** A route that names the gateway as upstream does means the platform's, whatever that is called here. */
export function attachRoutes(objects: readonly Manifest[], { name, namespace }: Entrance): void {
  const [from, to] = [`${UPSTREAM_GATEWAY.namespace}/${UPSTREAM_GATEWAY.name}`, `${namespace}/${name}`];
  for (const { spec } of from === to ? [] : routesOf(objects, from))
    spec.gateways = spec.gateways.map((each: string) => ([from, UPSTREAM_GATEWAY.name].includes(each) ? to : each));
}

function routesOf(objects: readonly Manifest[], gateway: string): Manifest[] {
  const qualified = (object: Manifest, name: string): string =>
    name.includes("/") ? name : `${object.metadata.namespace}/${name}`;
  return objects.filter(
    (each) =>
      each.kind === "VirtualService" && each.spec?.gateways?.some((name: string) => qualified(each, name) === gateway),
  );
}

function configOf(objects: readonly Manifest[], name: string): Loose {
  return findObject(objects, "ConfigMap", name)?.data;
}

function pointAtGateway(objects: readonly Manifest[], entrance: Entrance): void {
  const { name, namespace } = entrance;
  const [from, to] = [`${UPSTREAM_GATEWAY.namespace}/${UPSTREAM_GATEWAY.name}`, `${namespace}/${name}`];
  if (from === to) return;
  attachRoutes(objects, entrance);
  editStrings(objects, (text) => text.replace(/(?<![\w-])kubeflow\/kubeflow-gateway(?![\w-])/g, () => to));
  const knative = configOf(objects, "config-istio");
  const oldKey = `gateway.${from.replace("/", ".")}`;
  if (knative?.[oldKey]) {
    knative[`gateway.${namespace}.${name}`] = knative[oldKey];
    delete knative[oldKey];
  }
  // This controller has upstream's gateway built in as its default.
  const viewer = findObject(objects, "Deployment", "pvcviewer-controller-manager");
  if (viewer) setEnv(viewer.spec.template.spec.containers[0], "ISTIO_GATEWAY", to);
}

function pointAtPods(objects: readonly Manifest[], { ingress, meshNamespace }: Entrance): void {
  const principal = ({ namespace, serviceAccount }: Ingress): string => `/ns/${namespace}/sa/${serviceAccount}`;
  if (
    isDeepStrictEqual(
      { ...ingress, meshNamespace },
      { ...UPSTREAM_INGRESS, selector: undefined, meshNamespace: "istio-system" },
    )
  )
    return;
  // Knative's objects have already been moved to the mesh's namespace.
  const oldHost = new RegExp(
    `${UPSTREAM_INGRESS.service}\\.(${UPSTREAM_INGRESS.namespace}|${meshNamespace})\\.svc`,
    "g",
  );
  editStrings(objects, (text) =>
    text
      .replaceAll(principal(UPSTREAM_INGRESS), principal(ingress))
      .replace(oldHost, `${ingress.service}.${ingress.namespace}.svc`),
  );
  for (const object of objects) {
    if (object.kind === "NetworkPolicy") admitPods(object, ingress, meshNamespace);
    if (
      /^(AuthorizationPolicy|RequestAuthentication)$/.test(object.kind) &&
      object.spec?.selector?.matchLabels?.app === UPSTREAM_INGRESS.service
    ) {
      object.metadata.namespace = ingress.namespace;
      if (ingress.selector) object.spec.selector.matchLabels = { ...ingress.selector };
    }
  }
}

/** Wherever a policy admits upstream's gateway pods or Istio's namespace, it admits the real ones. */
function admitPods(policy: Manifest, ingress: Ingress, meshNamespace: string): void {
  const inNamespace = (name: string): Loose => ({ matchLabels: { "kubernetes.io/metadata.name": name } });
  visitHolders(policy.spec.ingress, (rule) => {
    if (!Array.isArray(rule.from)) return;
    rule.from = rule.from.flatMap((peer: Loose) => {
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
  const kserve = configOf(objects, "inferenceservice-config");
  if (kserve) editEmbeddedJson(kserve, "ingress", (config) => (config.ingressDomain = filtered(host, "modelHost")));
  // Knative calls a model Ready only once the gateway answers for a name under this domain.
  const domains = configOf(objects, "config-domain");
  if (!domains) return;
  delete domains["example.com"];
  domains[filtered(host, "modelDomain")] = "";
}

function followScheme(objects: readonly Manifest[], address: PublicAddress): void {
  if (address.scheme === "https") {
    const kserve = configOf(objects, "inferenceservice-config");
    if (kserve) editEmbeddedJson(kserve, "ingress", (config) => (config.urlScheme = "https"));
    const network = findObject(objects, "ConfigMap", "config-network");
    if (network) network.data = { ...network.data, "default-external-scheme": "https" };
  }
  // Browsers keep a secure cookie from plain HTTP only on localhost, which is where upstream expects to be reached.
  if (address.scheme === "https" || !isExposed(address)) return;
  for (const object of objects) {
    if (object.kind === "ConfigMap" && /^kserve-models-web-app.*config$/.test(stableName(object)))
      object.data.APP_SECURE_COOKIES = "false";
    editStrings(object, (text, key, holder) =>
      key.endsWith("APP_SECURE_COOKIES") || (key === "value" && holder.name === "APP_SECURE_COOKIES") ? "false" : text,
    );
  }
}
