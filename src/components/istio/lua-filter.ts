import type { Labels, Manifest } from "../../manifest";

/** Proxies, by the labels of their pods. With no labels, those of a whole namespace or, in the root one, of the mesh. */
export interface Proxies {
  readonly namespace: string | undefined;
  readonly labels?: Labels;
  readonly context: "GATEWAY" | "SIDECAR_INBOUND";
  /** Without them, every port that serves HTTP. */
  readonly ports?: readonly number[];
}

/** Has proxies run a program for each request: `first`, before any policy, or `last`, just before it is routed. */
export function luaFilter(
  name: string,
  { namespace, labels, context, ports }: Proxies,
  position: "first" | "last",
  program: string,
  constants: Record<string, string>,
): Manifest {
  const definitions = Object.entries(constants).map(([key, value]) => `local ${key} = "${value}"\n`);
  const configPatches = (ports ?? [undefined]).map((portNumber) => {
    const filter = {
      name: "envoy.filters.network.http_connection_manager",
      ...(position === "last" && { subFilter: { name: "envoy.filters.http.router" } }),
    };
    const config = {
      "@type": "type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua",
      default_source_code: { inline_string: definitions.join("") + program },
    };
    return {
      applyTo: "HTTP_FILTER",
      match: { context, listener: { ...(portNumber && { portNumber }), filterChain: { filter } } },
      patch: {
        operation: position === "first" ? "INSERT_FIRST" : "INSERT_BEFORE",
        value: { name, typed_config: config },
      },
    };
  });
  return {
    apiVersion: "networking.istio.io/v1alpha3",
    kind: "EnvoyFilter",
    metadata: { name, namespace },
    spec: { ...(labels && { workloadSelector: { labels: { ...labels } } }), configPatches },
  };
}
