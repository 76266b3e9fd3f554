import { randomBytes } from "node:crypto";
import { type Blueprint, ownSteps } from "../../blueprint/blueprint";
import { staticUsersOf } from "../../catalog/login";
import type { Loose } from "../../manifest/manifest";
import { unique } from "../../manifest/walk";
import type { Browser, Page } from "../browser";
import { Skipped, type Step } from "../step";

const PASSWORD_FORM = /name="password"/;

/** Goes through oauth2-proxy to Dex's form, submits it, and returns the page at which the browser ends up. */
async function submitPassword(browser: Browser, login: string, password: string): Promise<Page> {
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

/** A refusal, or a redirect to a login. The redirect from HTTP to HTTPS is neither. */
function isRefusal({ status, location }: Page): boolean {
  return (
    [401, 403].includes(status) ||
    Boolean(location?.searchParams.has("client_id") || location?.pathname.startsWith("/oauth2/"))
  );
}

/** The path of each route that needs a login, the dashboard's first. Envoy asks oauth2-proxy only about a routed path. */
function protectedPathsOf(blueprint: Blueprint): string[] {
  const routes = ownSteps(blueprint)
    .filter(
      ({ object, component }) =>
        object.kind === "VirtualService" && object.spec.gateways && !component.startsWith("overlays."),
    )
    .flatMap(({ object }): Loose[] => object.spec.http ?? []);
  const paths = routes.flatMap(({ match = [] }): string[] => match.flatMap(({ uri }: Loose) => uri?.prefix ?? []));
  return unique(paths)
    .filter((path) => !["/dex/", "/oauth2/"].includes(path))
    .sort();
}

export const noToken: Step = {
  name: "no-token",
  needs: ["oauth2Proxy"],
  async run({ blueprint, stranger, user }) {
    const browser = await stranger();
    const attempts: Record<string, Record<string, string>> = {
      "no token": {},
      "only a kubeflow-userid header": { "kubeflow-userid": user },
      "a made-up token": { authorization: "Bearer made-up" },
    };
    for (const path of unique(["/", ...protectedPathsOf(blueprint)])) {
      for (const [what, headers] of Object.entries(attempts)) {
        const page = await browser.send(path, { headers });
        if (!isRefusal(page)) throw new Error(`A request with ${what} was not refused: ${page.summary}`);
      }
    }
    return "Every route refused a request with no token, one with a made-up token, and one that only named a user.";
  },
};

export const wrongPassword: Step = {
  name: "wrong-password",
  needs: ["oauth2Proxy", "dex"],
  async run({ blueprint, stranger, user }) {
    if (!staticUsersOf(blueprint.site, blueprint.upstream).some(({ email }) => email === user))
      throw new Skipped(`${user} is not a static user.`);
    const browser = await stranger();
    const page = await submitPassword(browser, user, randomBytes(16).toString("hex"));
    if (!PASSWORD_FORM.test(page.text) || !isRefusal(await browser.send("/oauth2/userinfo")))
      throw new Error(`A wrong password was not refused: ${page.summary}`);
    return `Dex refused a wrong password for ${user}.`;
  },
};

export const login: Step = {
  name: "login",
  needs: ["oauth2Proxy"],
  logsIn: true,
  async run({ blueprint, session, user }) {
    // These two are APIs for the dashboard and Pipelines to call, and have no page.
    const path = protectedPathsOf(blueprint).find((each) => !["/kfam/", "/ml_metadata"].includes(each));
    // With no web app on, only oauth2-proxy itself can say that it knows the user.
    const page = await (await session()).visit(path ?? "/oauth2/userinfo");
    if (page.status !== 200 || page.url.pathname.startsWith("/dex/"))
      throw new Error(`The gateway did not serve ${user} after the login: ${page.summary}`);
    return `${user} logged in, and was served ${page.url.pathname}.`;
  },
};
