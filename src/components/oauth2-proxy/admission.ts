// Who may enter. A request that brings its own token never reaches oauth2-proxy, so the gateway repeats its rules.
import type { BuildContext, ComponentSpec, EnabledComponents } from "../../blueprint/spec";
import { refuseUnless } from "../../config/unsafe";
import { KubeflowError } from "../../errors";
import { findObject, type Manifest, needsFilling } from "../../manifest";
import { mustFind } from "../base";
import { dexIn, emailTrustOf, staticUsersOf } from "../dex/provides";
import { refuseOddAddresses } from "./addresses";
import { admits, endingsOf } from "./provides";
import type { OAuth2ProxyConfig } from "./settings";

export const REQUIRE_TOKEN = "istio-ingressgateway-require-jwt";
export const ASK_PROXY = "istio-ingressgateway-oauth2-proxy";
const VERIFIED = "kubeflow-email-verified";
/** oauth2-proxy adds this header to each request that it admits. */
const ADMITTED = "request.headers[x-auth-request-email]";
/** oauth2-proxy answers these with 200 whoever asks. */
const UNJUDGED_PATHS = ["/ping", "/ready", "/robots.txt"];

/** Dex passes `email_verified: false` on, and oauth2-proxy has one switch for all of Dex's connectors. */
export function trustsEmails({ oidc }: OAuth2ProxyConfig, enabled: EnabledComponents): boolean {
  const { trusting, strict } = emailTrustOf(enabled);
  return Boolean(oidc?.trustUnverifiedEmail) || (trusting.length > 0 && strict.length === 0);
}

/** Makes the gateway refuse each token of the login's issuer that oauth2-proxy would refuse. Returns the objects to add. */
export function holdTokensToLogin(
  objects: readonly Manifest[],
  settings: OAuth2ProxyConfig,
  enabled: EnabledComponents,
): Manifest[] {
  const { allowedGroups, oidc: { userClaim = "email", groupsClaim = "groups" } = {} } = settings;
  const authentication = mustFind(objects, "RequestAuthentication", "dex-jwt");
  const [token] = authentication.spec.jwtRules;
  const deny = (when: object[], paths?: string[]): void => {
    const { rules } = mustFind(objects, "AuthorizationPolicy", REQUIRE_TOKEN).spec;
    const from = [{ source: { requestPrincipals: [`${token.issuer}/*`] } }];
    rules.push({ from, to: paths ? [{ operation: { paths: [...paths] } }] : structuredClone(rules[0].to), when });
  };
  const endings = endingsOf(settings);
  const inNoGroup = (): object => ({
    key: `request.auth.claims[${groupsClaim}]`,
    notValues: [...(allowedGroups ?? [])],
  });
  // A fork that asks oauth2-proxy by a policy of another name keeps the stricter rule.
  const asking = findObject(objects, "AuthorizationPolicy", ASK_PROXY);
  if (allowedGroups && settings.oidc && asking) {
    // oauth2-proxy also finds groups at the provider's UserInfo endpoint, which the gateway cannot ask, so its word counts.
    deny([inNoGroup(), { key: ADMITTED, notValues: ["*"] }]);
    deny([inNoGroup()], UNJUDGED_PATHS);
    // A caller who sets that header by hand is sent to oauth2-proxy too.
    const { to } = mustFind(objects, "AuthorizationPolicy", REQUIRE_TOKEN).spec.rules[0];
    asking.spec.rules.push({ to: structuredClone(to), when: [{ key: ADMITTED, values: ["*"] }] });
  } else if (allowedGroups) deny([inNoGroup()]);
  if (endings) deny([{ key: `request.auth.claims[${userClaim}]`, notValues: endings.map((ending) => `*${ending}`) }]);
  const added = endings ? [refuseOddAddresses(authentication, userClaim, endings)] : [];
  if (!hasOutsideProvider(settings, enabled) || trustsEmails(settings, enabled) || userClaim !== "email") return added;
  // A policy cannot read a claim that is true or false, but it can read a header that is made from one.
  (token.outputClaimToHeaders ??= []).push({ claim: "email_verified", header: VERIFIED });
  deny([{ key: `request.headers[${VERIFIED}]`, values: ["false"] }]);
  return added;
}

/** Says who may enter, for oauth2-proxy's pages, whose refusal gives no reason. Strangers see it, so it names no group or domain. */
export function describeAdmission(settings: OAuth2ProxyConfig): string | undefined {
  const conditions = [
    ...(endingsOf(settings) ? ["its address is in one of the platform's emailDomains"] : []),
    ...(settings.allowedGroups ? ["the identity provider lists it in one of the platform's allowedGroups"] : []),
  ];
  return conditions.length > 0 ? `An account may enter only if ${conditions.join(", and ")}.` : undefined;
}

function hasOutsideProvider({ oidc }: OAuth2ProxyConfig, enabled: EnabledComponents): boolean {
  return Boolean(oidc ?? dexIn(enabled)?.connectors.length);
}

/** Refuses settings that admit everybody whom a provider knows, or nobody at all. */
export function checkAdmission(settings: OAuth2ProxyConfig, { enabled, upstream, common }: BuildContext): void {
  const [{ allowedGroups }, endings] = [settings, endingsOf(settings)];
  if (hasOutsideProvider(settings, enabled)) {
    if (allowedGroups ?? endings) return;
    return refuseUnless(
      common,
      "anyAccount",
      "components.oauth2Proxy: nothing says who may enter, so every account of the identity provider could.",
      "Set its `emailDomains` or its `allowedGroups`.",
    );
  }
  const users = staticUsersOf(enabled, upstream);
  const held = users.flatMap(({ groups = [] }) => groups);
  if (
    allowedGroups &&
    !held.some((group) => allowedGroups.includes(group) || needsFilling([group, ...allowedGroups].join()))
  )
    throw new KubeflowError(
      "components.oauth2Proxy.allowedGroups: no user is in any of them, so nobody could log in.",
      "Give one of `components.dex.users` such a group, or add a connector.",
    );
  if (endings && !users.some(({ email }) => admits(settings, email)))
    throw new KubeflowError(
      "components.oauth2Proxy.emailDomains: no user's address is in any of them, so nobody could log in.",
      "Add the domain of one of `components.dex.users`, or add a connector.",
    );
}

/**
 * Refuses web apps with no login. A fork's own login counts, and is recognised by the CUSTOM policy through which the
 * gateway calls it.
 */
export function refuseOpenApps(built: readonly ComponentSpec[], { earlier, common, enabled }: BuildContext): void {
  const apps = built.filter(({ webApp }) => webApp).map(({ id }) => id);
  const hasLogin = earlier.some(({ kind, spec }) => kind === "AuthorizationPolicy" && spec?.action === "CUSTOM");
  // With no gateway there is no route, and a component that publishes itself makes its own refusal.
  if (!enabled.gateway || enabled.oauth2Proxy || apps.length === 0 || hasLogin) return;
  refuseUnless(
    common,
    "noLogin",
    `components.oauth2Proxy: is off, so anybody could claim to be any user in the web apps of ${apps.join(", ")}.`,
    "Switch it on. To a component that is used by itself, give an `OAuth2Proxy` under `after`.",
  );
}
