import { randomBytes } from "node:crypto";
import { type Blueprint, ownSteps } from "../../blueprint/blueprint";
import { ApiError, core, named } from "../../cluster/cluster";
import { notYet, OK } from "../../cluster/poll";
import { unique } from "../../manifest";
import type { Page } from "../../verify/browser";
import { Skipped, type VerifyStep } from "../../verify/step";
import { staticUsersOf } from "../dex/provides";
import { ACME_CHALLENGE } from "../gateway/provides";
import { audiencesOf, oauth2ProxyIn, PASSWORD_FORM, submitPassword } from "./provides";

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
    .flatMap(({ object }): { match?: { uri?: { prefix?: string } }[] }[] => object.spec.http ?? []);
  const paths = routes.flatMap(({ match = [] }) => match.flatMap(({ uri }) => uri?.prefix ?? []));
  return unique(paths)
    .filter((path) => !["/dex/", "/oauth2/", ACME_CHALLENGE].includes(path))
    .sort();
}

export const noToken: VerifyStep = {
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

export const wrongPassword: VerifyStep = {
  name: "wrong-password",
  needs: ["oauth2Proxy", "dex"],
  async run({ blueprint, stranger, user }) {
    if (!staticUsersOf(blueprint.enabled, blueprint.upstream).some(({ email }) => email === user))
      throw new Skipped(`${user} is not a static user.`);
    const browser = await stranger();
    const page = await submitPassword(browser, user, randomBytes(16).toString("hex"));
    if (!PASSWORD_FORM.test(page.text) || !isRefusal(await browser.send("/oauth2/userinfo")))
      throw new Error(`A wrong password was not refused: ${page.summary}`);
    return `Dex refused a wrong password for ${user}.`;
  },
};

export const login: VerifyStep = {
  name: "login",
  needs: ["oauth2Proxy"],
  logsIn: true,
  async run({ blueprint, session, user }) {
    // These two are APIs for the dashboard and Pipelines to call, and have no page.
    const path = protectedPathsOf(blueprint).find((each) => !/^\/(kfam|ml_metadata)/.test(each));
    // With no web app on, only oauth2-proxy itself can say that it knows the user.
    const page = await (await session()).visit(path ?? "/oauth2/userinfo");
    if (page.status !== 200 || page.url.pathname.startsWith("/dex/"))
      throw new Error(`The gateway did not serve ${user} after the login: ${page.summary}`);
    return `${user} logged in, and was served ${page.url.pathname}.`;
  },
};

export const tokenAudience: VerifyStep = {
  name: "token-audience",
  needs: ["oauth2Proxy"],
  async run({ blueprint, cluster, scratch, stranger, until }) {
    const tokens = oauth2ProxyIn(blueprint.enabled)?.serviceAccountTokens;
    if (!tokens) throw new Skipped("components.oauth2Proxy.serviceAccountTokens is not set.");
    const [browser, account] = [await stranger(), named(core("ServiceAccount"), "default", await scratch.other())];
    const [path = "/"] = protectedPathsOf(blueprint);
    const sendTokenFor = async (audience: string): Promise<Page> => {
      const spec = { audiences: [audience], expirationSeconds: 600 };
      const body = { apiVersion: "authentication.k8s.io/v1", kind: "TokenRequest", spec };
      const reply = await cluster.connection.send(`${cluster.pathOf(account)}/token`, { method: "POST", body });
      if (reply.status >= 300) throw new ApiError(reply);
      return browser.send(path, { headers: { authorization: `Bearer ${reply.body.status.token}` } });
    };
    await until({ what: "the gateway to accept a service account's token" }, async () => {
      const page = await sendTokenFor(audiencesOf(tokens)[0]);
      return page.status === 200 ? OK : notYet(page.summary);
    });
    const page = await sendTokenFor("verify.invalid");
    if (!isRefusal(page)) throw new Error(`A token that is meant for somebody else was not refused: ${page.summary}`);
    return "The gateway accepted a service account's token that was meant for it, and refused one that was not.";
  },
};
