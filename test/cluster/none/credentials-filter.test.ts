// Runs the rendered filter in a real Envoy, on loopback. The routes are merged here as Istio merges them.
import { request } from "undici";
import { describe, expect, test } from "vitest";
import { envoy } from "../../support/envoy";
import { serve } from "../../support/fake-platform";
import { platform } from "../../support/platform";
import { HAS_UPSTREAM, only } from "../../support/upstream";

const SESSION = "oauth2_proxy_kubeflow";
const CREDENTIALS = {
  authorization: "Bearer token",
  "kubeflow-userid": "josé@example.com",
  cookie: [`${SESSION}_0=a; _xsrf=2|a; ${SESSION}_1=b`, `dex_session=c;own="a b"; ${SESSION}_x_csrf=d`],
};
const ANSWER = {
  "set-cookie": ["_xsrf=1; Expires=Wed, 1 Jan 2031 00:00:00 GMT", `${SESSION}=a`, ` =${SESSION}_0=b`, "Dex_Session=c"],
  "service-worker-allowed": "/",
  "clear-site-data": '"cookies"',
};

async function gateway(settings = {}, istio: any = true) {
  const { objects, blueprint } = platform({
    ...settings,
    components: only({ istio, gateway: true, dex: true, oauth2Proxy: true }),
  });
  const [filter, exemption, identity] = [...objects, ...blueprint.meshRequests.flatMap((each) => each.objects)]
    .find(({ kind }) => kind === "EnvoyFilter")
    .spec.configPatches.map(({ patch }) => patch.value);
  const route = { cluster: "pod" };
  const claims = ["kubeflow-userid", "kubeflow-groups"].map((key) => ({
    header: { key, value: "somebody-else" },
    append_action: "OVERWRITE_IF_EXISTS_OR_ADD",
  }));
  const routes = [
    { match: { prefix: "/oauth2/" }, route, ...exemption },
    { match: { prefix: "/" }, route, request_headers_to_add: claims },
  ];
  const pod = await serve(({ headers }) => [200, headers, ANSWER]);
  const origin = await envoy(
    [filter],
    { virtual_hosts: [{ name: "all", domains: ["*"], routes }], ...identity },
    { pod },
  );
  return async (path, host = "ml.example.com") => {
    const { headers, body } = await request(origin + path, { headers: { ...CREDENTIALS, host } });
    return { got: (await body.json()) as any, answered: headers };
  };
}

describe.skipIf(!HAS_UPSTREAM)("the gateway", () => {
  test("gives a pod its own cookies and its visitor's true name, and lets it set nothing of the login's", async () => {
    const { got, answered } = await (await gateway())("/notebook/vision/lab/static/worker.js");
    expect(got).toMatchObject({ cookie: '_xsrf=2|a; own="a b"', "kubeflow-userid": CREDENTIALS["kubeflow-userid"] });
    expect([got.authorization, got["kubeflow-groups"]]).toEqual([undefined, undefined]);
    expect([answered["set-cookie"], answered["service-worker-allowed"], answered["clear-site-data"]]).toEqual([
      ANSWER["set-cookie"][0],
      "/notebook/vision/lab/",
      undefined,
    ]);
  });

  test("leaves all of it to the login's own route", async () => {
    const { got, answered } = await (await gateway())("/oauth2/userinfo");
    expect([got.authorization, got.cookie.includes(SESSION)]).toEqual([CREDENTIALS.authorization, true]);
    expect(answered["set-cookie"]).toHaveLength(ANSWER["set-cookie"].length);
  });

  test("of an existing mesh leaves other hosts alone", async () => {
    const send = await gateway({ gateway: { hostname: "http://ml.example.com" } }, { existing: {} });
    const hosts = ["ML.example.com:80", "ml.example.com.", "html.example.com"];
    const tokens = await Promise.all(hosts.map(async (host) => (await send("/", host)).got.authorization));
    expect(tokens).toEqual([undefined, undefined, CREDENTIALS.authorization]);
  });
});
