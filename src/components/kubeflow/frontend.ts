import type { Blueprint } from "../../blueprint/blueprint";
import type { Frontend } from "../../verify/step";
import { staticUsersOf } from "../dex/provides";
import { gatewayOf, INTERNAL_SERVICE, needsInternalService, urlOf } from "../gateway/provides";
import { logIn, oauth2ProxyIn } from "../oauth2-proxy/provides";
import { EDITOR, PROFILE_ACCOUNTS, profileOf } from "../profiles/provides";

/** How `verify` reaches this platform, logs in to it, and gets a user's namespace on it. */
export function frontendOf({ enabled, upstream }: Blueprint): Frontend {
  const { ingress, address } = gatewayOf(enabled);
  const service = needsInternalService(address) ? INTERNAL_SERVICE : ingress.service;
  return {
    gateway: { ...ingress, ...address, service, publicUrl: urlOf(address) },
    staticUsers: enabled.oauth2Proxy ? staticUsersOf(enabled, upstream).map(({ email }) => email) : [],
    userClaim: oauth2ProxyIn(enabled)?.oidc?.userClaim ?? "email",
    editor: enabled.profiles && EDITOR,
    logIn,
    userNamespace: (name, owner) => enabled.profiles && { object: profileOf(name, owner), accounts: PROFILE_ACCOUNTS },
  };
}
