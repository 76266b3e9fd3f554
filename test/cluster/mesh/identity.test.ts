import { beforeEach, describe, expect, test } from "vitest";
import { REQUIRE_TOKEN } from "../../../src/components/oauth2-proxy/admission";
import { eventually } from "../../rig/lab";
import { redirectOf } from "../../support/curl";
import { browserIn, LOGIN, PLATFORM, PROVIDER } from "../../support/identity-provider";
import { moveTo } from "../../support/moves";
import { object } from "../../support/objects";
import { CONNECTORS, lab, LIKE_ENTRA, loginWith, OIDC, restoring, throughDex } from "./shared";

const APP = `${PLATFORM}/kserve-endpoints/`;
const browser = () => browserIn(lab);

const on = (stackOf) => beforeEach(async () => moveTo(lab, await stackOf()));

/** Returns a function that requests the app with this token and no session. */
async function bearing(token) {
  const { send } = await browser();
  return async () => (await send(APP, "--header", `Authorization: Bearer ${token}`)).status;
}

const untilStatus = (request, status) =>
  eventually(`the status ${status}`, async () => (await request()) === status, 30);

async function expectGroupsToDecide(logIn, tokenOf) {
  const member = await browser();
  expect(JSON.parse((await logIn(member, "member")).text)).toMatchObject({
    email: "member@upn.example",
    groups: ["ml"],
  });
  await untilStatus(async () => (await member.send(APP)).status, 200);
  const outsider = await browser();
  expect((await logIn(outsider, "outsider")).status).toBe(403);
  expect((await outsider.send(APP)).status).toBe(403);
  const withToken = async (name) => (await bearing(await tokenOf(name)))();
  expect(await withToken("member")).toBe(200);
  expect(await withToken("outsider")).toBe(403);
}

/** The gateway's rule on `key` is what refuses the token: it gets in while that rule is gone. */
async function expectTokenAndLoginRefused({ refused, admitted, key }) {
  const { logIn, tokenOf } = await browser();
  const request = await bearing(await tokenOf(refused));
  await untilStatus(await bearing(await tokenOf(admitted)), 200);
  expect(await request()).toBe(403);
  expect((await logIn(refused)).status).not.toBe(200);

  const policy = `authorizationpolicy ${REQUIRE_TOKEN} -n istio-system`;
  await restoring(policy, async ({ spec }) => {
    const rules = spec.rules.filter(({ when = [] }) => !when.some((condition) => condition.key === key));
    await lab.kubectl(["patch", ...policy.split(" "), "--type=merge", "-p", JSON.stringify({ spec: { rules } })]);
    await untilStatus(request, 200);
  });
  await untilStatus(request, 403);
}

describe("with no Dex, at a provider under a private CA that is like Entra ID", () => {
  on(() => loginWith({ oauth2Proxy: { oidc: LIKE_ENTRA, allowedGroups: ["ml"], emailDomains: ["upn.example"] } }));

  test("a member of an allowed group logs in, and nobody else does", async () =>
    expectGroupsToDecide(({ logIn }, name) => logIn(name), (await browser()).tokenOf));

  test("a token from another domain is refused, as that login is", () =>
    expectTokenAndLoginRefused({
      refused: "guest",
      admitted: "member",
      key: "request.auth.claims[preferred_username]",
    }));
});

describe("with no Dex, and the default scopes and claims", () => {
  // Only the period is shortened, so that the test need not wait four minutes.
  const containers = [{ name: "oauth2-proxy", env: [{ name: "OAUTH2_PROXY_COOKIE_REFRESH", value: "2s" }] }];
  const patch = { spec: { template: { spec: { containers } } } };
  const patches = [{ target: { kind: "Deployment", name: "oauth2-proxy" }, patch }];
  on(() => loginWith({ oauth2Proxy: { oidc: OIDC, emailDomains: ["corp.example"] } }, { patches }));

  test("a token whose email is not verified is refused, as that login is", () =>
    expectTokenAndLoginRefused({
      refused: "member",
      admitted: "verified",
      key: "request.headers[kubeflow-email-verified]",
    }));

  test("a session's token is renewed, and the browser is given the new cookie", async () => {
    const { logIn, send, session } = await browser();
    await logIn("verified");
    // The provider takes each refresh token once, so the second renewal works only with the cookie from the first.
    const sessions = new Set([session()]);
    await eventually(
      "two renewals",
      async () => {
        expect((await send(APP)).status).toBe(200);
        return sessions.add(session()).size === 3;
      },
      30,
    );
  });
});

describe("through Dex", () => {
  on(() => throughDex());

  /** Goes through the login with no session at oauth2-proxy, which then leaves the code unused. */
  async function tokenOf(name, connector) {
    const { send, logIn } = await browser();
    const [client, redirect] = ["kubeflow-oidc-authservice", `redirect_uri=${PLATFORM}/oauth2/callback`];
    const query = `client_id=${client}&response_type=code&scope=openid+email+groups&connector_id=${connector}`;
    const { url } = await logIn(name, `${PLATFORM}/dex/auth?${query}&${redirect}`);
    const grant = `grant_type=authorization_code&code=${new URL(url).searchParams.get("code")}&${redirect}`;
    return JSON.parse((await send(`${PLATFORM}/dex/token`, "--user", `${client}:chosen`, "--data", grant)).text)
      .id_token;
  }

  test.each(CONNECTORS)("a member of an allowed group logs in by the connector $id, and nobody else does", ({ id }) =>
    expectGroupsToDecide(
      async ({ send, logIn }, name) => logIn(name, `${await redirectOf(send, LOGIN)}&connector_id=${id}`),
      (name) => tokenOf(name, id),
    ),
  );

  test("a model in KServe's standard mode is behind the same login, and answers only over HTTPS", async (context) => {
    const backend = { service: { name: "kserve-models-web-app", port: { number: 80 } } };
    const rules = [
      { host: "model-team.ml.example.com", http: { paths: [{ path: "/", pathType: "Prefix", backend }] } },
    ];
    // KServe's controller is stood in for, so this is the Ingress that it would make.
    await lab.apply(
      object("networking.k8s.io/v1", "Ingress", "kubeflow/model", { spec: { ingressClassName: "kubeflow", rules } }),
    );
    context.onTestFinished(() => lab.kubectl("delete ingress model -n kubeflow"));
    const { send } = await browser();
    // The web app plays the model, and its list of routes would refuse a model's path.
    const statusOf = async (scheme, ...args) =>
      (await send(`${scheme}://model-team.ml.example.com/api/config`, ...args)).status;
    const header = `Authorization: Bearer ${await tokenOf("member", "corp")}`;
    await untilStatus(() => statusOf("https", "--header", header), 200);
    // oauth2-proxy answers a path under /api with 401, where it would show others its login page.
    expect(await statusOf("https")).toBe(401);
    expect(await statusOf("http", "--header", header)).toBe(403);
  });

  test("a connector that cannot be opened fails the run, with the cause", async () => {
    // With no sound connector beside it, Dex would stop whatever the library has told it.
    const connectors = [{ ...CONNECTORS[0], issuer: `${PROVIDER}/elsewhere` }, CONNECTORS[1]];
    const { status, output } = await lab.tryUp(await throughDex({ timeoutSeconds: 30 }, connectors));
    expect(output).toMatch(/Deployment\/auth\/dex was not ready[^]*failed to open connector corp/i);
    expect(status).not.toBe(0);
  });
});
