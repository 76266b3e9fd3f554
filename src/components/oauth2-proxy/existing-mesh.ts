import type { MeshRequest } from "../../blueprint/spec";
import { indent } from "../../errors";
import { type Manifest, toYaml, toYamlStream } from "../../manifest";
import { DEFAULT_DOMAIN } from "../../transform/domain";

/** What the owner of an existing mesh must add. Without it, the gateway lets anyone claim to be any user. */
export function askMeshOwner(policies: readonly Manifest[], clusterDomain = DEFAULT_DOMAIN): MeshRequest {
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
      headersToDownstreamOnAllow: ["set-cookie"],
      headersToDownstreamOnDeny: ["content-type", "set-cookie"],
    },
  };
  const describe: MeshRequest["describe"] = () => {
    const meshConfig = toYaml({ extensionProviders: [provider] });
    const lines = [
      "Nothing is pushed into an existing mesh. For the gateway to require a login, its owner must add the following.",
      "In the mesh's configuration:",
      indent(meshConfig.trimEnd()),
      "As objects:",
      indent(toYamlStream(policies).trimEnd()),
    ];
    return { meshConfig, objects: policies, warning: lines.join("\n") };
  };
  return {
    objects: policies,
    consequence: "The gateway would hand sessions to notebooks, or would require no login",
    unsafeChoice: "noLogin",
    describe,
  };
}
