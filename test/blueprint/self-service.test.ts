import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { platform } from "../support/platform";
import { folderOf, run } from "../support/run";
import { HAS_UPSTREAM, nextRelease, only } from "../support/upstream";

const APP = `const server = require("http").createServer((_, response) => response.writeHead(418).end());
server.listen(0, "127.0.0.1", () => console.log(String(server.address().port)));`;
const login = { certManager: true, istio: true, gateway: true, dex: true, oauth2Proxy: true };
const components = only({ ...login, profiles: { selfService: true }, dashboard: true });

describe.skipIf(!HAS_UPSTREAM)("the dashboard's script for selfService", () => {
  let app, kfam, port;
  const made: string[] = [];
  beforeAll(async () => {
    kfam = createServer(async (request, response) => {
      const { metadata, spec }: any = await json(request);
      if (metadata.name === "taken") return void response.writeHead(403).end("it exists");
      made.push(`${metadata.name} ${spec.owner.name} ${request.headers["x-self-service"]}`);
      response.end();
    }).listen(0, "127.0.0.1");
    await once(kfam, "listening");
    const { get, env } = platform({ components });
    const folder = folderOf(get("ConfigMap/kubeflow/centraldashboard-guard").data);
    const { NODE_OPTIONS, USERID_HEADER, SELF_SERVICE_HEADER } = env("kubeflow/centraldashboard");
    const server = { PROFILES_KFAM_SERVICE_HOST: "127.0.0.1", PROFILES_KFAM_SERVICE_PORT: kfam.address().port };
    const variables = {
      ...server,
      USERID_HEADER,
      SELF_SERVICE_HEADER,
      NODE_OPTIONS: NODE_OPTIONS.replace("/etc/guard", folder),
    };
    app = run([process.execPath, "-e", APP], { env: variables }).child;
    port = parseInt((await once(app.stdout, "data"))[0]);
  });
  afterAll(() => void (app?.kill(), kfam?.close()));

  const create = (user, body, path = "/api/workgroup/create") =>
    fetch(`http://127.0.0.1:${port}${path}`, { method: "POST", headers: { "kubeflow-userid": user }, body });

  test.each([
    ["Ada.L@example.com", { namespace: "ada-l" }, ["ada-l Ada.L@example.com true"]],
    ["ada@example.com", { namespace: "ada-example-com" }, ["ada-example-com ada@example.com true"]],
    ["ada@example.com", { user: "bo@example.com" }, ["ada ada@example.com true"]],
    ["ada@example.com", { namespace: "vision" }, []],
    ["system:serviceaccount:a:b", {}, []],
    ["", {}, []],
  ])("for %j and %j it makes %j", async (user, body, profiles) => {
    made.length = 0;
    const { status } = await create(user, JSON.stringify(body));
    expect([status, made]).toEqual([profiles.length > 0 ? 200 : 403, profiles]);
  });

  test("names the other choice when the first is taken", async () =>
    expect(await (await create("taken@example.com", "{}")).json()).toEqual({
      error: "taken could not be made (it exists). Your profile can be called taken or taken-example-com.",
    }));

  test("survives a bad body, and leaves other paths to the dashboard", async () => {
    for (const body of ["{", "null"]) expect((await create("ada@example.com", body)).status).toBe(400);
    expect((await create("ada@example.com", "{}", "/api/other")).status).toBe(418);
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
