import { join } from "node:path";
import { hashSync } from "bcryptjs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { privateCa } from "../../support/certificates";
import { CONTROLLERS, eventually, Lab } from "../../support/lab";
import { core, deployment, namespace, object, service } from "../../support/objects";
import { existing } from "../../support/production";
import { folderOf } from "../../support/run";
import { only } from "../../support/upstream";

const PLATFORM = "https://ml.example.com";
const PROVIDER = "https://idp.idp.svc";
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

/** A second Dex, as the company's provider. It says that no email is verified. */
function provider() {
  const user = (name, group) => ({
    email: `${name}@corp.example`,
    emailVerified: false,
    hash: hashSync(name, 10),
    username: name,
    preferredUsername: `${name}@upn.example`,
    userID: name,
    groups: [group],
  });
  const config = {
    issuer: PROVIDER,
    storage: { type: "memory" },
    web: { https: "0.0.0.0:8443", tlsCert: "/tls/tls.crt", tlsKey: "/tls/tls.key" },
    oauth2: { skipApprovalScreen: true, passwordConnector: "local" },
    enablePasswordDB: true,
    staticPasswords: [user("member", "ml"), user("outsider", "sales")],
    staticClients: [
      {
        id: "kubeflow",
        name: "a",
        secret: "shared",
        redirectURIs: [`${PLATFORM}/dex/callback`, `${PLATFORM}/oauth2/callback`],
      },
    ],
  };
  const volumeMounts = [
    { name: "tls", mountPath: "/tls" },
    { name: "config", mountPath: "/config" },
  ];
  const containers = [
    { name: "dex", image: "ghcr.io/dexidp/dex:v2", command: ["dex", "serve", "/config/a.json"], volumeMounts },
  ];
  const volumes = [
    { name: "tls", secret: { secretName: "tls" } },
    { name: "config", configMap: { name: "config" } },
  ];
  const front = service("idp/idp");
  front.spec.ports = [{ name: "tls", port: 443, targetPort: 8443 }];
  return [
    namespace("idp"),
    ca.secret,
    core("ConfigMap", "idp/config", { data: { "a.json": JSON.stringify(config) } }),
    front,
    deployment("idp/idp", { containers, volumes }),
  ];
}

/** A browser of its own, which finds the gateway and the provider at their Services' addresses. */
async function browser() {
  const jar = join(folderOf(), "cookies");
  const [gateway, idp] = await Promise.all(
    ["istio-ingressgateway -n istio-system", "idp -n idp"].map(
      async (id) => (await lab.get(`service ${id}`)).spec.clusterIP,
    ),
  );
  const options = [
    "--silent",
    "--insecure",
    "--noproxy",
    "*",
    "--cookie",
    jar,
    "--cookie-jar",
    jar,
    "--connect-to",
    `idp.idp.svc::${idp}:`,
    "--connect-to",
    `::${gateway}:`,
  ];
  const send = async (url, ...args) => {
    const { stdout } = await lab.inside([
      "curl",
      ...options,
      "--write-out",
      "\n%{http_code} %{url_effective}",
      ...args,
      url,
    ]);
    const [, text, status, last] = /^([^]*)\n(\d+) (.*)$/.exec(stdout)!;
    return { text, status: Number(status), url: last };
  };
  const logIn = async (name, start = `${PLATFORM}/oauth2/start?rd=%2Foauth2%2Fuserinfo`) => {
    const form = await send(start, "--location");
    expect(form.url, form.text).toContain(PROVIDER);
    return send(form.url, "--location", "--data", `login=${name}@corp.example&password=${name}`);
  };
  return { send, logIn };
}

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
  lab = await Lab.start(["cert-manager", ...CONTROLLERS.login]);
  await lab.apply(provider());
});
afterAll(() => lab?.stop());

const entra = { ...oidc, userClaim: "preferred_username", trustUnverifiedEmail: true };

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

  test("a model in KServe's standard mode is behind the same login", async () => {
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
    expect(await statusOf("http")).toBe(403);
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
  await expectGroupsToDecide(async (name) => {
    const grant = `grant_type=password&scope=openid+email+profile+groups&username=${name}@corp.example&password=${name}`;
    return JSON.parse(
      (await (await browser()).send(`${PROVIDER}/token`, "--user", "kubeflow:shared", "--data", grant)).text,
    ).id_token;
  });
});
