import { once } from "node:events";
import { createServer, request } from "node:http";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { GATEWAY, passes } from "../support/mesh";
import { fakeApi, startNode } from "../support/node-program";
import { platform } from "../support/platform";
import { freePort } from "../support/run";
import { HAS_UPSTREAM, only } from "../support/upstream";

const MODELS = "/api/v1/model_registry/registry/registered_models";
/** Who may update which Service. */
const RIGHTS = ["editor team/registry", "josé team/registry", "editors team/registry", "viewer own/registry"];

describe.skipIf(!HAS_UPSTREAM)("the program in front of Model Registry's web app", () => {
  let api, app, child, port, built;
  /** Gives what the app was sent, or else the status. */
  async function send(user, method, path, more = {}) {
    const headers = { "kubeflow-userid": Buffer.from(user).toString("latin1"), ...more };
    const body = Buffer.from(method === "GET" ? "" : "model");
    const [answer] = await once(request({ host: "127.0.0.1", port, method, path, headers }).end(body), "response");
    const said = await text(answer);
    return answer.statusCode === 201 ? said.trim() : answer.statusCode;
  }
  beforeAll(async () => {
    built = platform({ components: only({ istio: true, gateway: true, profiles: true, modelRegistry: true }) });
    api = await fakeApi(({ body: { spec } }) => {
      const { verb, resource, namespace, name } = spec.resourceAttributes;
      const isHeld = [spec.user, ...spec.groups].some((who) => RIGHTS.includes(`${who} ${namespace}/${name}`));
      return spec.user === "unlucky"
        ? 500
        : { status: { allowed: resource === "services" && (verb === "get" || isHeld) } };
    });
    app = createServer(async (sent, answer) => answer.writeHead(201).end(`${sent.url} ${await text(sent)}`));
    await once(app.listen(0, "127.0.0.1"), "listening");
    port = await freePort();
    const SETTINGS = JSON.stringify({ port, behind: app.address().port });
    const files = built.get("ConfigMap/kubeflow/model-registry-ui-editors").data;
    child = await startNode(files, ["editors.cjs"], { ...api.env, SETTINGS }, port);
  });
  afterAll(() => void (child?.kill("SIGKILL"), api?.close(), app?.close()));

  test.each([
    ["viewer", "GET", `${MODELS}?namespace=team&pageSize=5`, `${MODELS}?namespace=team&pageSize=5`],
    ["editor", "POST", `${MODELS}?namespace=team`, `${MODELS}?namespace=team model`],
    ["josé", "PATCH", `${MODELS}/1?namespace=team`, `${MODELS}/1?namespace=team model`],
    ["viewer", "POST", `${MODELS}?namespace=team`, 403],
    ["viewer", "PATCH", `${MODELS}/1?namespace=team`, 403],
    ["viewer", "POST", `${MODELS}?namespace=own#;&namespace=team`, `${MODELS}?namespace=own model`],
    ["editor", "POST", MODELS, 400],
    ["", "POST", `${MODELS}?namespace=team`, 401],
    ["unlucky", "POST", `${MODELS}?namespace=team`, 503],
  ])("%s's %s %s comes to %s", async (user, method, path, expected) =>
    expect(await send(user, method, path)).toBe(expected),
  );

  test("a group's right counts, as it does for the app", async () =>
    expect(await send("viewer", "POST", `${MODELS}?namespace=team`, { "kubeflow-groups": "a, editors" })).toContain(
      MODELS,
    ));

  test("it has the app's port, and the mesh closes the port that the app has moved to", () => {
    const workload = built.get("Deployment/kubeflow/model-registry-ui");
    const probe = { httpGet: { port: 8081 } };
    expect(workload.spec.template.spec.containers).toMatchObject([
      { args: expect.arrayContaining(["--port=8081"]), livenessProbe: probe, readinessProbe: probe },
      { name: "editors", ports: [{ containerPort: 8080 }] },
    ]);
    const isOpen = (each) => passes(built.objects, workload, each, `POST ${MODELS}`, { caller: GATEWAY });
    expect([8080, 8081].map(isOpen)).toEqual([true, false]);
  });
});
