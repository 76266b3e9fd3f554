// A team controls its own pods and their sidecars, so it is the gateway that keeps visitors' credentials from them.
import type { EnabledComponents } from "../../blueprint/spec";
import { KubeflowError } from "../../errors";
import { findObject, type Manifest } from "../../manifest";
import { programOf } from "../base";
import { gatewayOf, UPSTREAM_INGRESS } from "../gateway/provides";
import { istioIn, luaFilter } from "../istio/provides";
import { LOGIN_ROUTE, sessionCookieIn } from "./provides";

const NAME = "kubeflow-credentials";
/** Before Istio 1.27 a Lua filter finds a route's metadata under this name alone, and not under its own. */
const FOR_LUA = "envoy.filters.http.lua";
const IDENTITY = ["kubeflow-userid", "kubeflow-groups"];

/** Takes the token and the session from each request, unless its route is called `LOGIN_ROUTE`. */
export function credentialsFilter(session: string, enabled: EnabledComponents): Manifest {
  const { ingress, address } = gatewayOf(enabled);
  const shared = istioIn(enabled)?.existing && address.host;
  // Knative gives each model a host below the platform's.
  const hosts = shared ? [shared, ...(enabled.knative ? [`.${shared}`] : [])] : [];
  const context = "GATEWAY";
  const labels = ingress.selector ?? { app: UPSTREAM_INGRESS.service };
  const program = programOf("oauth2-proxy", "credentials.lua");
  const constants = { SESSION: session, HOSTS: hosts.join(" "), METADATA: NAME };
  const filter = luaFilter(NAME, { namespace: ingress.namespace, labels, context }, "last", program, constants);
  // It must follow any filter that leads a request to another route.
  filter.spec.priority = 10;
  const exemption = {
    applyTo: "HTTP_ROUTE",
    match: { context, routeConfiguration: { vhost: { route: { name: LOGIN_ROUTE } } } },
    patch: { operation: "MERGE", value: { metadata: { filter_metadata: { [FOR_LUA]: { keeps_credentials: true } } } } },
  };
  // A route sets its own headers after every filter, and a notebook chooses those of its route. Envoy applies these later still.
  const identity = {
    request_headers_to_remove: [...IDENTITY],
    request_headers_to_add: IDENTITY.map((key) => ({ header: { key, value: `%DYNAMIC_METADATA(${NAME}:${key})%` } })),
  };
  filter.spec.configPatches.push(exemption, {
    applyTo: "ROUTE_CONFIGURATION",
    match: { context },
    patch: { operation: "MERGE", value: identity },
  });
  return filter;
}

/** The filter knows the cookie by the name that it had before the user's edits. */
export function refuseRenamedCookie(session: string, edited: readonly Manifest[]): void {
  if (!findObject(edited, "ConfigMap", "oauth2-proxy") || sessionCookieIn(edited).includes(session)) return;
  throw new KubeflowError(
    `patches: oauth2-proxy's cookie is now called ${sessionCookieIn(edited)}, so the gateway would hand each visitor's session to notebooks and models.`,
    `Keep ${session} in its \`cookie_name\`.`,
  );
}
