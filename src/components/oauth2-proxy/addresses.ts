import type { Manifest } from "../../manifest";

const NAME = "kubeflow-login-addresses";
const ONE_AT_SIGN = "[^@]*@[^@]*";

/**
 * Refuses a token whose address has an admitted ending but not exactly one `@`, such as `a@other.example@example.com`, as
 * oauth2-proxy does. A policy can match only a text's start or its end, so this is written in Envoy's own terms.
 */
export function refuseOddAddresses({ metadata, spec }: Manifest, claim: string, endings: readonly string[]): Manifest {
  const inToken = (key: string, match: object): object => ({
    metadata: {
      filter: "envoy.filters.http.jwt_authn",
      path: [{ key: "payload" }, { key }],
      value: { string_match: match },
    },
  });
  const ids = [
    inToken("iss", { exact: spec.jwtRules[0].issuer }),
    { or_ids: { ids: endings.map((suffix) => inToken(claim, { suffix })) } },
    { not_id: inToken(claim, { safe_regex: { regex: ONE_AT_SIGN } }) },
  ];
  const config = {
    "@type": "type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC",
    rules: {
      action: "DENY",
      policies: { [NAME]: { permissions: [{ any: true }], principals: [{ and_ids: { ids } }] } },
    },
  };
  const filter = {
    name: "envoy.filters.network.http_connection_manager",
    subFilter: { name: "envoy.filters.http.router" },
  };
  const patch = {
    applyTo: "HTTP_FILTER",
    match: { context: "GATEWAY", listener: { filterChain: { filter } } },
    patch: { operation: "INSERT_BEFORE", value: { name: NAME, typed_config: config } },
  };
  return {
    apiVersion: "networking.istio.io/v1alpha3",
    kind: "EnvoyFilter",
    metadata: { name: NAME, namespace: metadata.namespace },
    spec: { workloadSelector: { labels: { ...spec.selector.matchLabels } }, configPatches: [patch] },
  };
}
