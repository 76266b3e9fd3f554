// Where a model is published: at /serving/<profile>/<model> on the platform's own address, with Knative and without.
import type { EnabledComponents } from "../../blueprint/spec";
import { filtered, isPlaceholder, type Manifest } from "../../manifest";
import { programOf } from "../base";
import { forwardedUrlOf, gatewayIn, gatewayOf, ownsIngress, urlOf } from "../gateway/provides";
import { luaFilter } from "../istio/provides";

/** Where upstream's gateway pods listen for what their Service gets on ports 80 and 443. */
export const [PLAIN_PORT, TLS_PORT] = [8080, 8443];

/** Without Knative, a model's route is an Ingress, which only the gateway pods that the library runs will serve. */
export function servesIngresses(enabled: EnabledComponents): boolean {
  return ownsIngress(enabled) && !gatewayIn(enabled)?.existing;
}

/** The address under which models answer. Undefined if they can be called only from inside the cluster. */
export function modelsUrlOf(enabled: EnabledComponents): string | undefined {
  const { address } = gatewayOf(enabled);
  const { host = "*" } = address;
  // On gateway pods of somebody else's there are only KServe's own routes, which need a host that Istio can match.
  const isRouted = ownsIngress(enabled) || isPlaceholder(host) || filtered(host, "modelHost") === host;
  const isPublished = enabled.knative ? isRouted : servesIngresses(enabled);
  return isPublished ? (urlOf(address) ?? forwardedUrlOf(address)) : undefined;
}

/** The gateway cannot see a model's mode, so beside Knative a model in the standard mode has a path of its own. */
function standardPathOf(enabled: EnabledComponents): string {
  return enabled.knative ? "/standard-serving" : "/serving";
}

/** For each mode whose models are published: what comes before `/<profile>/<model>` in their address. */
export function prefixesOf(enabled: EnabledComponents): { knative?: string; standard?: string } {
  const url = modelsUrlOf(enabled);
  return {
    ...(url && enabled.knative && { knative: `${url}/serving` }),
    ...(url && servesIngresses(enabled) && { standard: url + standardPathOf(enabled) }),
  };
}

/** KServe's own routes serve a path only through Knative, and only on a host that Istio can match by name. */
export function routeByPath(enabled: EnabledComponents): Manifest[] {
  if (!ownsIngress(enabled) || !modelsUrlOf(enabled)) return [];
  const { address, ingress } = gatewayOf(enabled);
  const { host = "*" } = address;
  const proxies = {
    namespace: ingress.namespace,
    labels: { app: ingress.service },
    context: "GATEWAY",
    ports: [address.endsTls ? TLS_PORT : PLAIN_PORT],
  } as const;
  const constants = {
    STANDARD_PATH: standardPathOf(enabled),
    DOMAIN: filtered(host, "modelDomain"),
    HOST: filtered(host, "modelHost"),
  };
  return [luaFilter("kubeflow-model-paths", proxies, "last", programOf("kserve", "paths.lua"), constants)];
}
