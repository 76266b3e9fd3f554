import { once } from "node:events";
import { createServer } from "node:http";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { publishedSettings } from "../../src/components/profiles/published";
import { fillAll, placeholder } from "../../src/manifest";
import { fakeApi, startNode } from "../support/node-program";
import { platform } from "../support/platform";
import { freePort } from "../support/run";
import { HAS_UPSTREAM, nextRelease, only } from "../support/upstream";

const APP = `require("http").createServer(({ url }, response) => response.writeHead(418).end(url)).listen(process.env.PORT, "127.0.0.1");`;
const login = { certManager: true, istio: true, gateway: true, dex: true, oauth2Proxy: true };
const podDefaults = [{ name: "proxy", spec: { env: [{ name: "A", value: "db.a.svc.cluster.local" }] } }];
const profiles = {
  selfService: true,
  admins: ["ops@example.com"],
  defaults: { quota: { cpu: 8 }, podDefaults },
  profiles: [
    { name: "gone", owner: "suspended@example.com", suspend: true },
    { name: "big", owner: "big@example.com", quota: { cpu: 64 } },
  ],
};
const components = only({ ...login, profiles, dashboard: true, notebooks: true });
/** By the annotation that kfam searches, the subject that it gives. */
const BINDINGS = { "a ada@example.com": "ada@example.com", "a former@example.com": "ada@example.com" };

describe.skipIf(!HAS_UPSTREAM)("the dashboard's script", () => {
  let api, kfam, replicas, rendered, data, made, furniture;
  beforeAll(async () => {
    rendered = platform({ components, clusterDomain: "corp.internal" });
    const { get, env } = rendered;
    api = await fakeApi(({ method, path, body }) => {
      if (path === env("kubeflow/centraldashboard").PROFILE_SETTINGS_PATH) return data ? { data } : 500;
      if (path.endsWith("/profiles") && method === "GET") return { items: made };
      if (path.endsWith("/profiles")) {
        if (body.metadata.name === "unlucky") return 500;
        const isTaken = made.some(({ metadata }) => metadata.name === body.metadata.name);
        return isTaken ? { code: 409, message: "it already exists" } : { count: made.push(body) };
      }
      return method === "POST" ? (furniture[`${path}/${body.metadata.name}`] = body) : undefined;
    });
    kfam = createServer((request, response) => {
      const { pathname, searchParams: query } = new URL(request.url!, "http://any");
      const name = BINDINGS[`${query.get("namespace")} ${query.get("user")}`];
      if (pathname.endsWith("/clusteradmin")) return void response.end("false");
      response.end(JSON.stringify({ bindings: name && [{ user: { name } }] }));
    }).listen(0, "127.0.0.1");
    await once(kfam, "listening");
    const variables = {
      ...env("kubeflow/centraldashboard"),
      ...api.env,
      PROFILES_KFAM_SERVICE_HOST: "127.0.0.1",
      PROFILES_KFAM_SERVICE_PORT: kfam.address().port,
      NODE_OPTIONS: env("kubeflow/centraldashboard").NODE_OPTIONS.replace("/etc/guard", "."),
    };
    const files = get("ConfigMap/kubeflow/centraldashboard-guard").data;
    replicas = await Promise.all(
      [await freePort(), await freePort()].map(async (PORT) => ({
        port: PORT,
        child: await startNode(files, ["-e", APP], { ...variables, PORT }, PORT),
      })),
    );
  });
  beforeEach(() => {
    data = rendered.get("ConfigMap/kubeflow/kubeflow-profile-settings").data;
    [made, furniture] = [[{ metadata: { name: "taken" }, spec: { owner: { name: "owner@example.com" } } }], {}];
  });
  afterAll(() => void (replicas?.forEach(({ child }) => child.kill()), kfam?.close(), api?.close()));

  const send = (user, route, body?, replica = 0) => {
    const [method, path] = route.split(" ");
    const headers = { "kubeflow-userid": user && !/[@:]/.test(user) ? `${user}@example.com` : user };
    return fetch(`http://127.0.0.1:${replicas[replica].port}${path}`, { method, headers, body });
  };
  const create = (user, body = {}, replica = 0) =>
    send(user, "POST /api/workgroup/create", JSON.stringify(body), replica);
  const owners = () => made.slice(1).map(({ metadata, spec }) => `${metadata.name} ${spec.owner.name}`);

  test.each([
    ["GET /api/activities/a", ["ada", "ops"]],
    ["GET /api/workgroup/get-contributors/a?x=1", ["ada", "ops"]],
    ["GET /api/activities/b", ["ops"]],
    ["GET /api/workgroup/get-all-namespaces", ["ops"]],
    ["GET /api/namespaces", ["ops"]],
    ["GET /api/metrics/podcpu", ["ops"]],
    ["GET /api/workgroup/env-info", ["ada", "former", "ops"]],
    ["POST /api/workgroup/add-contributor/a", ["ada", "former", "ops"]],
    ["GET /api/dashboard-links", ["ada", "former", "ops", ""]],
    ["GET /API/namespaces", []],
    ["GET /api/namespaces/", []],
    ["GET /api/activities/%62", []],
    ["HEAD /api/namespaces", []],
    ["POST /api/workgroup/CREATE", []],
    ["DELETE /api/workgroup/nuke-self", []],
  ])("passes %s on for %j", async (route, users) => {
    for (const user of ["ada", "former", "ops", ""])
      expect([user, (await send(user, route)).status]).toEqual([user, (users as string[]).includes(user) ? 418 : 403]);
  });

  test.each([
    ["ada", "/app.bundle.js", "/app.bundle.js"],
    ["ada", "/_/jupyter/?ns=a", "/"],
    ["ada", "/debug", "/"],
    ["ada", "/prometheus/metrics", "/"],
    ["", "/prometheus/metrics", "/prometheus/metrics"],
    ["", "/healthz", "/healthz"],
  ])("for %j, %s reaches the server as %s", async (user, path, seen) =>
    expect(await (await send(user, `GET ${path}`)).text()).toBe(seen),
  );

  test("refuses while it cannot read the settings", async () => {
    data = undefined;
    expect((await send("ops", "GET /api/namespaces")).status).toBe(503);
  });

  test.each([
    ["Ada.L@example.com", { namespace: "ada-l" }, ["ada-l Ada.L@example.com"]],
    ["ada", { user: "bo@example.com" }, ["ada ada@example.com"]],
    ["taken", {}, ["taken-example-com taken@example.com"]],
    ["ada", { namespace: "vision" }, []],
    ["owner", {}, []],
    ["suspended", {}, []],
    ["unlucky", {}, []],
    ["system:serviceaccount:a:b", {}, []],
    ["", {}, []],
  ])("for %j and %j it makes %j", async (user, body, expected) => {
    const { ok } = await create(user, body);
    expect([ok, owners()]).toEqual([expected.length > 0, expected]);
  });

  test("makes one profile for requests that come at once, to two replicas and for both names", async () => {
    const names = ["ada", "ada-example-com", "ada-example-com", "ada"];
    const answers = await Promise.all(names.map((namespace, at) => create("ada", { namespace }, at % 2)));
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 403, 403, 403]);
    expect(owners()).toEqual(["ada ada@example.com"]);
  });

  test("makes none without selfService", async () => {
    data = publishedSettings({});
    expect([(await create("ada")).status, owners()]).toEqual([403, []]);
  });

  test("gives the profile the defaults, as they were written", async () => {
    await create("ada");
    expect(made[1].metadata.annotations).toEqual({ "pulumi-kubeflow/self-service": "true" });
    expect(made[1].spec.resourceQuotaSpec).toEqual({ hard: { cpu: "8" } });
    expect(furniture).toMatchObject({
      "/api/v1/namespaces/ada/limitranges/quota-defaults": { spec: { limits: [{ defaultRequest: { cpu: "100m" } }] } },
      "/apis/kubeflow.org/v1alpha1/namespaces/ada/poddefaults/proxy": {
        metadata: { namespace: "ada" },
        spec: podDefaults[0].spec,
      },
    });
  });

  test("with no Pipelines, gives the profile the policies that a declared one has", async () => {
    await create("ada");
    for (const [path, kind, name] of [
      ["networking.k8s.io/v1/namespaces/ada/networkpolicies", "NetworkPolicy", "without-sidecar"],
      ["networking.k8s.io/v1/namespaces/ada/networkpolicies", "NetworkPolicy", "with-sidecar"],
      ["security.istio.io/v1beta1/namespaces/ada/authorizationpolicies", "AuthorizationPolicy", "with-sidecar"],
    ])
      expect(furniture[`/apis/${path}/${name}`]?.spec).toEqual(rendered.get(`${kind}/big/${name}`).spec);
  });

  test("an Output among the defaults may hold quotes and line breaks", async () => {
    const defaults = { podDefaults: [{ name: "ca", spec: { env: [{ name: "A", value: placeholder("pem") }] } }] };
    data = fillAll(publishedSettings({ selfService: true, defaults }), new Map([["pem", 'a\n"b"']]));
    await create("ada");
    expect(Object.values<any>(furniture)[0].spec.env[0].value).toBe('a\n"b"');
  });

  test("a declared profile has the default quota, unless it has its own", () =>
    expect(["gone", "big"].map((name) => rendered.get(`Profile/${name}`).spec.resourceQuotaSpec.hard.cpu)).toEqual([
      "8",
      "64",
    ]));

  test("survives a bad body", async () => {
    for (const body of ["{", "null"]) expect((await send("ada", "POST /api/workgroup/create", body)).status).toBe(400);
  });

  test("has its settings in the next release's dashboard too", () => {
    const { env, pod, objects } = platform({ ...nextRelease(), components });
    const sources = pod("kubeflow/dashboard").containers[0].envFrom.map(({ configMapRef }) => configMapRef.name);
    const maps = objects.filter(({ metadata }) => sources.includes(metadata.name)).map(({ data }) => data);
    expect(Object.assign({}, ...maps, env("kubeflow/dashboard"))).toMatchObject({
      NODE_OPTIONS: expect.stringContaining("dashboard.cjs"),
      PROFILES_KFAM_SERVICE_HOST: expect.any(String),
      USERID_HEADER: "kubeflow-userid",
    });
  });
});
