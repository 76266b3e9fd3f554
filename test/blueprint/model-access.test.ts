// Runs the rendered access.py against an API server of the test's own. test/cluster/platform runs it in a real mesh.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as pause } from "node:timers/promises";
import { Agent, request } from "undici";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { privateCa } from "../support/certificates";
import { eventually } from "../rig/lab";
import { platform } from "../support/platform";
import { folderOf, freePort, run } from "../support/run";
import { HAS_UPSTREAM } from "../support/upstream";

const identity = (account) => `spiffe://cluster.local/ns/${account.replace("/", "/sa/")}`;
const GATEWAY = "istio-system/istio-ingressgateway-service-account";
const LOCAL = "istio-system/cluster-local-gateway-service-account";
const ACTIVATOR = "knative-serving/activator";
const PODS = [
  ["10.0.0.1", GATEWAY],
  ["10.0.0.2", LOCAL],
  ["10.0.0.3", ACTIVATOR],
  ["10.0.0.4", "vision/default"],
  ["10.0.0.5", "ads/default"],
  ["10.0.0.5", "vision/default", { phase: "Succeeded" }],
  ["10.0.0.6", "vision/default", { hostNetwork: true }],
  ["10.0.0.7", "monitoring/prometheus"],
] as any[];
const MEMBERS = ["ada@example.com", "josé@example.com", "system:serviceaccount:ads:partner"];
const ADMINS = ["ops@example.com", MEMBERS[0]];
const bindingOf = (name, annotations = {}) => ({ metadata: { annotations }, subjects: [{ kind: "User", name }] });
const BINDINGS = [
  bindingOf(MEMBERS[0]),
  ...ADMINS.map((name) => bindingOf(name, { "pulumi-kubeflow/no-member": "true" })),
  { metadata: {} },
];
const [ADMIT, ABSTAIN, REFUSE] = [200, 204, 403];

async function answer(message) {
  const url = new URL(message.url, "https://any");
  if (message.method === "POST") {
    const { user, resourceAttributes } = ((await json(message)) as any).spec;
    return { status: { allowed: [...MEMBERS, ...ADMINS].includes(user) && resourceAttributes.namespace === "vision" } };
  }
  if (url.pathname.endsWith("/vision/rolebindings")) return { items: BINDINGS };
  if (/\/namespaces\//.test(url.pathname))
    return {
      metadata: /vision|ads/.test(url.pathname) ? { labels: { "app.kubernetes.io/part-of": "kubeflow-profile" } } : {},
    };
  const items = PODS.filter(([ip]) => url.searchParams.get("fieldSelector") === `status.podIP=${ip}`).map(
    ([, account, { phase = "Running", hostNetwork = false } = {}]) => ({
      metadata: { namespace: account.split("/")[0] },
      spec: { serviceAccountName: account.split("/")[1], hostNetwork },
      status: { phase },
    }),
  );
  return { items };
}

describe.skipIf(!HAS_UPSTREAM)("the server that knows a model's callers", () => {
  let api, child, ports, cwd, ca;
  let isDown = false;
  beforeAll(async () => {
    const { get, env } = platform();
    ca = privateCa("a/b", "localhost");
    const tls = ca.secret.stringData;
    api = createServer({ cert: tls["tls.crt"], key: tls["tls.key"] }, async (message, response) =>
      response.writeHead(isDown ? 503 : 200).end(JSON.stringify(await answer(message))),
    ).listen(0, "127.0.0.1");
    await once(api, "listening");
    cwd = folderOf({ ...get("ConfigMap/kubeflow/kubeflow-model-access").data, ...tls, "ca.crt": ca.pem, token: "t" });
    ports = { check: await freePort(), webhook: await freePort() };
    const settings = JSON.parse(env("kubeflow/kubeflow-model-access").SETTINGS);
    const variables = {
      SETTINGS: JSON.stringify({ ...settings, ports, bind: "127.0.0.1", tls: cwd }),
      ACCOUNT_FOLDER: cwd,
      KUBERNETES_SERVICE_HOST: "localhost",
      KUBERNETES_SERVICE_PORT: api.address().port,
    };
    ({ child } = run(["python3", "access.py"], { cwd, env: variables }));
    await eventually("the server", () => fetch(`http://127.0.0.1:${ports.check}`).catch(() => undefined));
  });
  afterAll(() => {
    child?.kill("SIGKILL");
    api?.close();
  });

  async function ask(hops, user = "", asker = "vision/default", namespace = "vision") {
    const headers = {
      "x-forwarded-client-cert": `URI=${identity(ACTIVATOR)},By=x;URI=${identity(asker)}`,
      "model-namespace": namespace,
      "model-hops": hops,
      "model-user": Buffer.from(user).toString("latin1"),
    };
    return (await fetch(`http://127.0.0.1:${ports.check}`, { headers })).status;
  }
  const relayed = (caller) => `${caller},10.0.0.2,10.0.0.3`;

  test.concurrent.each([
    ["a member at the gateway", relayed("10.0.0.1"), MEMBERS[0], ADMIT],
    ["a member whose name is not ASCII", relayed("10.0.0.1"), MEMBERS[1], ADMIT],
    ["a member straight from the gateway", identity(GATEWAY), MEMBERS[0], ADMIT],
    ["somebody else at the gateway", relayed("10.0.0.1"), "bo@example.com", REFUSE],
    ["an administrator who is no member", relayed("10.0.0.1"), ADMINS[0], REFUSE],
    ["nobody at the gateway", relayed("10.0.0.1"), "", REFUSE],
    ["the profile's pod", relayed("10.0.0.4"), "", ADMIT],
    ["the profile's pod with no sidecar, directly", "10.0.0.4", "", ADMIT],
    ["an account that was given a role in the profile", `${identity("ads/partner")},10.0.0.3`, "", ADMIT],
    [
      "another's pod that names a member, at the address of one that has ended",
      relayed("10.0.0.5"),
      MEMBERS[0],
      REFUSE,
    ],
    ["another's pod that says that the gateway called it", relayed("10.0.0.1,10.0.0.5"), MEMBERS[0], REFUSE],
    ["another's pod that says that it relays", `10.0.0.4,${identity("ads/activator")}`, "", REFUSE],
    ["a pod at its node's address", relayed("10.0.0.6"), "", REFUSE],
    ["text that is no address", relayed("10.0.0.4&x"), "", REFUSE],
    ["Prometheus through a relay", relayed("10.0.0.7"), "", REFUSE],
    ["Prometheus directly", "10.0.0.7", "", ABSTAIN],
    ["the activator's probe", "10.0.0.3", MEMBERS[0], ABSTAIN],
  ])("%s", async (_, hops, user, verdict) => expect(await ask(hops, user)).toBe(verdict));

  test("only a relay may ask about a namespace that is not its own", async () => {
    expect(await ask("10.0.0.1", MEMBERS[0], LOCAL)).toBe(ADMIT);
    expect(await ask("10.0.0.1", MEMBERS[0], "ads/default")).toBe(REFUSE);
    expect(await ask("10.0.0.1", MEMBERS[0], ACTIVATOR, "vision,other")).toBe(REFUSE);
    expect(await ask("10.0.0.5", "", ACTIVATOR, "no-profile")).toBe(ABSTAIN);
  });

  test("while the API server is down, known callers go on and new ones are not let in", async () => {
    expect(await ask(identity(GATEWAY), MEMBERS[0])).toBe(ADMIT);
    isDown = true;
    await pause(2100);
    expect(await ask(identity(GATEWAY), MEMBERS[0])).toBe(ADMIT);
    expect(await ask(identity(GATEWAY), "new@example.com")).toBe(503);
    isDown = false;
  });

  async function reported(status, labels = {}, authority = ca) {
    const model = {
      metadata: { name: "m", namespace: "vision", labels },
      status: { url: "http://example.com/x", address: { url: "http://m.vision.svc" }, ...status },
    };
    const { body } = await request(`https://localhost:${ports.webhook}`, {
      method: "POST",
      body: JSON.stringify({ request: { uid: "u", object: model } }),
      dispatcher: new Agent({ connect: { ca: authority.pem } }),
    });
    const { response } = (await body.json()) as any;
    expect(response).toMatchObject({ uid: "u", allowed: true });
    return response.patch && JSON.parse(atob(response.patch))[0].value;
  }

  test("a model reports the address at which it answers, under a certificate that may be renewed", async () => {
    expect(await reported({})).toBe("http://localhost:8080/serving/vision/m");
    expect(await reported({ deploymentMode: "Standard" })).toBe("http://localhost:8080/standard-serving/vision/m");
    expect(await reported({}, { "networking.kserve.io/visibility": "cluster-local" })).toBe("http://m.vision.svc");
    const renewed = privateCa("a/b", "localhost");
    for (const [file, text] of Object.entries<string>(renewed.secret.stringData)) writeFileSync(join(cwd, file), text);
    expect(await reported({ url: undefined }, {}, renewed)).toBeUndefined();
  });
});
