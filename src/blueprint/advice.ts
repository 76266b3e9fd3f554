import type { ComponentKey, Site } from "../config/component-schema";
import { indent } from "../errors";
import { idOf } from "../manifest/identity";
import { isDefinition, type Manifest } from "../manifest/manifest";
import { isPlaceholder } from "../manifest/placeholder";
import { toYaml, toYamlStream } from "../manifest/yaml";
import { DEFAULT_DOMAIN, namesDefaultDomain } from "../transform/domain";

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

/** The user's own text is never rewritten, so a name under the wrong domain can only be pointed out. */
export function domainWarnings(usersOwn: readonly Manifest[], clusterDomain = DEFAULT_DOMAIN): string[] {
  if (clusterDomain === DEFAULT_DOMAIN || isPlaceholder(clusterDomain)) return [];
  const found = usersOwn.filter((object) => !isDefinition(object) && namesDefaultDomain(JSON.stringify(object)));
  return found.map(
    (object) =>
      `${idOf(object)} names ${DEFAULT_DOMAIN}, which is not this cluster's domain. It is sent as you wrote it.`,
  );
}

/** What the owner of an existing mesh must add, as YAML. Without it, the gateway lets anyone claim to be any user. */
export function meshAdditions(
  policies: readonly Manifest[],
  clusterDomain = DEFAULT_DOMAIN,
): { meshConfig: string; objects: string } {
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
  return {
    meshConfig: toYaml({ extensionProviders: [provider] }),
    objects: toYamlStream([...policies, denyByDefault]),
  };
}

export function meshWarnings(policies: readonly Manifest[], clusterDomain: string | undefined): string[] {
  if (policies.length === 0) return [];
  const { meshConfig, objects } = meshAdditions(policies, clusterDomain);
  return [
    [
      "Nothing is pushed into an existing mesh. Until its owner adds the following, the gateway requires no login.",
      "In the mesh's configuration:",
      indent(meshConfig.trimEnd()),
      "As objects (the last stands in for upstream's mesh-wide denial):",
      indent(objects.trimEnd()),
    ].join("\n"),
  ];
}
