import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ROOT } from "../../../stacks/local/shell";
import { privateCa } from "../../support/certificates";
import { browserIn, PLATFORM, PROVIDER, provider } from "../../support/identity-provider";
import { CONTROLLERS, eventually, Lab } from "../../rig/lab";
import { buildRelease, SECOND_RELEASE } from "../../support/last-release";
import { core, object } from "../../support/objects";
import { existing } from "../../support/production";
import { only } from "../../support/upstream";

const ca = privateCa("idp/tls", "idp.idp.svc");
const oidc = {
  issuer: PROVIDER,
  clientId: "kubeflow",
  clientSecret: existing("idp", "secret"),
  scopes: ["openid", "profile", "email", "groups"],
};
const stackOf = (components) => ({
  crdDescriptions: false,
  trustedCa: ca.pem,
  gateway: { hostname: PLATFORM, tls: { issuer: { name: "kubeflow-self-signing-issuer" } } },
  components: only({ certManager: true, istio: true, gateway: true, kserve: true, ...components }),
  overlays: {
    secrets: {
      objects: [components.dex ? "auth" : "oauth2-proxy"].map((home) =>
        core("Secret", `${home}/idp`, { stringData: { secret: "shared" } }),
      ),
    },
  },
});
const APP = `${PLATFORM}/kserve-endpoints/`;
let lab: Lab;

const browser = () => browserIn(lab);

async function expectGroupsToDecide(tokenOf) {
  const member = await browser();
  expect(JSON.parse((await member.logIn("member")).text)).toMatchObject({
    email: "member@upn.example",
    groups: ["ml"],
  });
  await eventually("the app", async () => (await member.send(APP)).status === 200, 30);
  const outsider = await browser();
  expect((await outsider.logIn("outsider")).status).toBe(403);
  expect((await outsider.send(APP)).status).toBe(403);
  const withToken = async (name) =>
    (await (await browser()).send(APP, "--header", `Authorization: Bearer ${await tokenOf(name)}`)).status;
  expect(await withToken("member")).toBe(200);
  expect(await withToken("outsider")).toBe(403);
}

beforeAll(async () => {
  lab = await Lab.start(["cert-manager", "etcd", ...CONTROLLERS.login]);
  await lab.apply(provider(ca));
});
afterAll(() => lab?.stop());

const entra = { ...oidc, userClaim: "preferred_username", trustUnverifiedEmail: true };
const REFUSED_LOGINS = Object.entries({
  "whose email is not verified": { oidc, emailDomains: ["corp.example"] },
  "from another domain": { oidc: entra, emailDomains: ["corp.example"] },
});

async function statusWithToken() {
  const { send, tokenOf } = await browser();
  return (await send(APP, "--header", `Authorization: Bearer ${await tokenOf("member")}`)).status;
}

describe("on the second release", () => {
  beforeAll(async () => lab.useLibraryAt(await buildRelease(SECOND_RELEASE)));
  afterAll(() => lab.useLibraryAt(ROOT));

  test.each(REFUSED_LOGINS)("a token %s gets in, though that login is refused", async (_, oauth2Proxy) => {
    await lab.up(stackOf({ oauth2Proxy }));
    await eventually("the token to pass", async () => (await statusWithToken()) === 200, 30);
    expect((await (await browser()).logIn("member")).status).not.toBe(200);
  });
});

describe("through Dex", () => {
  const client = "kubeflow-oidc-authservice";
  /** Goes through the login with no session at oauth2-proxy, which then leaves the code unused. */
  async function tokenOf(name) {
    const { send, logIn } = await browser();
    const redirect = `redirect_uri=${PLATFORM}/oauth2/callback`;
    const { url } = await logIn(
      name,
      `${PLATFORM}/dex/auth?client_id=${client}&response_type=code&scope=openid+email+groups&${redirect}`,
    );
    const grant = `grant_type=authorization_code&code=${new URL(url).searchParams.get("code")}&${redirect}`;
    return JSON.parse((await send(`${PLATFORM}/dex/token`, "--user", `${client}:chosen`, "--data", grant)).text)
      .id_token;
  }
  const through = (connector) =>
    stackOf({
      dex: { clientSecret: "chosen", connectors: [{ id: "corp", ...connector }] },
      oauth2Proxy: { allowedGroups: ["ml"] },
    });

  test("a member of an allowed group logs in at a provider under a private CA, and nobody else does", async () => {
    await lab.up(through(entra));
    expect(lab.failedWrites()).toEqual([]);
    await expectGroupsToDecide(tokenOf);
  });

  test("a model in KServe's standard mode is behind the same login, and answers only over HTTPS", async () => {
    const backend = { service: { name: "kserve-models-web-app", port: { number: 80 } } };
    const rules = [
      { host: "model-team.ml.example.com", http: { paths: [{ path: "/", pathType: "Prefix", backend }] } },
    ];
    // KServe's controller is stood in for, so this is the Ingress that it would make.
    await lab.apply(
      object("networking.k8s.io/v1", "Ingress", "kubeflow/model", { spec: { ingressClassName: "kubeflow", rules } }),
    );
    const { send } = await browser();
    const statusOf = async (scheme, ...args) =>
      (await send(`${scheme}://model-team.ml.example.com/v1/models`, ...args)).status;
    const header = `Authorization: Bearer ${await tokenOf("member")}`;
    await eventually("the model", async () => (await statusOf("https", "--header", header)) === 200, 30);
    expect(await statusOf("https")).toBe(403);
    expect(await statusOf("http", "--header", header)).toBe(403);
  });

  test("and so does a connector that is given by its type", async () => {
    const config = {
      ...{ issuer: PROVIDER, clientID: "kubeflow", clientSecret: oidc.clientSecret, scopes: oidc.scopes },
      ...{ insecureEnableGroups: true, insecureSkipEmailVerified: true, overrideClaimMapping: true },
      claimMapping: { email: "preferred_username" },
    };
    await lab.up(through({ type: "oidc", config }));
    await expectGroupsToDecide(tokenOf);
  });
});

test("without Dex, the same holds", async () => {
  await lab.up(stackOf({ oauth2Proxy: { oidc: entra, allowedGroups: ["ml"] } }));
  await expectGroupsToDecide((await browser()).tokenOf);
});

test("a session's token is renewed, and the browser is given the new cookie", async () => {
  // Only the period is shortened, so that the test need not wait four minutes.
  const containers = [{ name: "oauth2-proxy", env: [{ name: "OAUTH2_PROXY_COOKIE_REFRESH", value: "2s" }] }];
  const patch = { spec: { template: { spec: { containers } } } };
  const stack = stackOf({ oauth2Proxy: { oidc: { ...entra, scopes: undefined }, emailDomains: ["upn.example"] } });
  await lab.up({ ...stack, patches: [{ target: { kind: "Deployment", name: "oauth2-proxy" }, patch }] });
  const { logIn, send, session } = await browser();
  await logIn("member");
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

test.each(REFUSED_LOGINS)("a token %s is refused, as that login is", async (_, oauth2Proxy) => {
  await lab.up(stackOf({ oauth2Proxy: { oidc: entra, emailDomains: ["upn.example"] } }));
  await eventually("the token to pass", async () => (await statusWithToken()) === 200, 30);
  await lab.up(stackOf({ oauth2Proxy }));
  await eventually("the token's refusal", async () => (await statusWithToken()) === 403, 30);
  expect((await (await browser()).logIn("member")).status).not.toBe(200);
});

test("a connector that cannot be opened fails the run, with the cause", async () => {
  const connectors = [{ id: "corp", ...entra, issuer: `${PROVIDER}/elsewhere` }];
  const dex = { users: [{ email: "ada@example.com" }], connectors };
  const { status, output } = await lab.tryUp({
    ...stackOf({ dex, oauth2Proxy: { allowedGroups: ["ml"] } }),
    timeoutSeconds: 30,
  });
  expect(output).toMatch(/Deployment\/auth\/dex was not ready[^]*failed to open connector corp/i);
  expect(status).not.toBe(0);
});
