import type { ComponentKey, Site } from "../config/component-schema";
import { indent } from "../errors";
import type { Manifest } from "../manifest/manifest";
import { toYaml, toYamlStream } from "../manifest/yaml";

const WEB_APPS: ComponentKey[] = [
  "dashboard",
  "notebooks",
  "tensorboards",
  "volumes",
  "pipelines",
  "katib",
  "kserve",
  "modelRegistry",
];

export function loginWarnings(built: Site, site: Site): string[] {
  if (site.oauth2Proxy || !WEB_APPS.some((key) => built[key])) return [];
  return [
    "oauth2Proxy is not among these components, and the web apps trust the `kubeflow-userid` header. Make sure that something at the gateway requires a login and sets it.",
  ];
}

/** What the owner of an existing mesh must add. Without it, the gateway lets anyone claim to be any user. */
export function meshRequests(policies: readonly Manifest[], clusterDomain: string): string[] {
  if (policies.length === 0) return [];
  const provider = {
    name: "oauth2-proxy",
    envoyExtAuthzHttp: {
      service: `oauth2-proxy.oauth2-proxy.svc.${clusterDomain}`,
      port: 80,
      includeRequestHeadersInCheck: ["authorization", "cookie"],
      headersToUpstreamOnAllow: [
        "authorization",
        "path",
        "x-auth-request-email",
        "x-auth-request-groups",
        "x-auth-request-user",
      ],
      headersToDownstreamOnDeny: ["content-type", "set-cookie"],
    },
  };
  const denyByDefault = {
    apiVersion: "security.istio.io/v1",
    kind: "AuthorizationPolicy",
    metadata: { name: "deny-by-default", namespace: "kubeflow" },
    spec: {},
  };
  return [
    [
      "Nothing is pushed into an existing mesh. Until its owner adds the following, the gateway requires no login.",
      "In the mesh's configuration:",
      indent(toYaml({ extensionProviders: [provider] }).trimEnd()),
      "As objects (the last stands in for upstream's mesh-wide denial):",
      indent(toYamlStream([...policies, denyByDefault]).trimEnd()),
    ].join("\n"),
  ];
}
