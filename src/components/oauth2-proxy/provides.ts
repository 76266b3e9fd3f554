import { type EnabledComponents, settingsReader } from "../../blueprint/spec";
import { findObject, type Manifest, unique } from "../../manifest";
import type { Browser, Page } from "../../verify/browser";
import { DEX_IN_CLUSTER, dexIn } from "../dex/provides";
import { gatewayIn, publicUrlOf } from "../gateway/provides";
import type { OAuth2ProxyConfig } from "./settings";

export const oauth2ProxyIn = settingsReader<OAuth2ProxyConfig>("oauth2Proxy");

/** How an admitted address ends. Undefined if any is admitted. A domain that starts with a dot stands for those below it. */
export function endingsOf({ emailDomains = ["*"] }: OAuth2ProxyConfig): string[] | undefined {
  if (emailDomains.includes("*")) return undefined;
  // The gateway's comparison is case-sensitive, so a domain is admitted both as it was typed and in lower case.
  const spellings = unique(emailDomains.flatMap((domain) => [domain, domain.toLowerCase()]));
  return spellings.map((domain) => (domain.startsWith(".") ? domain : `@${domain}`));
}

/** Whether `emailDomains` let a user of this name in. */
export function admits(settings: OAuth2ProxyConfig | undefined, name: string): boolean {
  return (settings && endingsOf(settings))?.some((ending) => name.endsWith(ending)) ?? true;
}

/** The gateway leaves a visitor's token and session only on a route of this name. No controller lets a team name a route. */
export const LOGIN_ROUTE = "kubeflow-login";

/** Gives that name to every route among these objects. */
export function keepCredentials(objects: readonly Manifest[]): void {
  for (const { spec } of objects.filter(({ kind }) => kind === "VirtualService"))
    for (const route of spec.http ?? []) route.name = LOGIN_ROUTE;
}

/** The name of oauth2-proxy's cookie. */
export function sessionCookieIn(objects: readonly Manifest[]): string {
  const file: string = findObject(objects, "ConfigMap", "oauth2-proxy")?.data["oauth2_proxy.cfg"] ?? "";
  return /^\s*cookie_name *= *["']([^"'\\]+)["']/m.exec(file)?.[1] ?? "_oauth2_proxy";
}

/** What Dex, oauth2-proxy and Istio must agree on. */
export interface LoginUrls {
  issuer: string;
  redirect: string;
}

/**
 * Relative redirects work through a port forward, so they stay until something needs a public address: HTTPS, or a
 * provider that sends the browser back.
 */
export function loginUrlsOf(enabled: EnabledComponents): LoginUrls {
  const direct = oauth2ProxyIn(enabled)?.oidc;
  const isPublic = direct || gatewayIn(enabled)?.tls || dexIn(enabled)?.connectors.length;
  const base = (isPublic && publicUrlOf(enabled)) || "";
  return { issuer: direct?.issuer ?? (base ? `${base}/dex` : DEX_IN_CLUSTER), redirect: `${base}/oauth2/callback` };
}

export const PASSWORD_FORM = /name="password"/;

/** Goes through oauth2-proxy to Dex's form, submits it, and returns the page at which the browser ends up. */
export async function submitPassword(browser: Browser, login: string, password: string): Promise<Page> {
  let form = await browser.visit("/oauth2/start?rd=%2Foauth2%2Fuserinfo");
  // With connectors beside its own users, Dex first shows a choice between them.
  if (form.status === 200 && form.url.pathname === "/dex/auth")
    form = await browser.visit(`/dex/auth/local${form.url.search}`);
  if (!PASSWORD_FORM.test(form.text)) throw new Error(`Dex's password form did not appear: ${form.summary}`);
  return browser.visit(form.url, { form: { login, password } });
}

export async function logIn(browser: Browser, email: string, password: string): Promise<void> {
  const page = await submitPassword(browser, email, password);
  if (PASSWORD_FORM.test(page.text)) throw new Error(`Dex refused the password of ${email}.`);
  if (page.json?.email?.toLowerCase() !== email.toLowerCase())
    throw new Error(`oauth2-proxy started no session for ${email}: ${page.summary}`);
}

/** A pod also holds tokens for others, such as a cloud or a vault, which must not be able to enter with them. */
export function audiencesOf({ audiences, issuer }: NonNullable<OAuth2ProxyConfig["serviceAccountTokens"]>): string[] {
  return audiences ?? unique([issuer, "https://kubernetes.default.svc"]);
}
