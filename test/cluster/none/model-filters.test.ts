// Runs the rendered filters in a real Envoy, on loopback and with no cluster.
import { request } from "undici";
import { describe, expect, test } from "vitest";
import { ACCESS_CLUSTER } from "../../../src/components/kserve/access-server";
import { envoy } from "../../support/envoy";
import { serve } from "../../support/fake-platform";
import { platform } from "../../support/platform";
import { HAS_UPSTREAM, only } from "../../support/upstream";

const VERDICTS = { member: 200, stranger: 403, outage: 500 };

/** Gives the function that sends a request through the filter, and the questions that the filter has asked. */
async function through(id, knative = true) {
  const components = only({ certManager: true, istio: true, gateway: true, kserve: true, knative });
  const filter = platform({ components }).get(`EnvoyFilter/${id}`).spec.configPatches[0].patch.value;
  const questions: any[] = [];
  const backend = await serve(({ url, headers }) => {
    if (headers.host !== "model-access") return [200, { url, ...headers }];
    questions.push(headers);
    return [VERDICTS[headers["model-user"]] ?? 204, ""];
  });
  const routes = [{ match: { prefix: "/" }, route: { cluster: ACCESS_CLUSTER } }];
  const verdict = { header: { key: "verdict", value: "%DYNAMIC_METADATA(envoy.filters.http.lua:model)%" } };
  const virtual_hosts = [{ name: "all", domains: ["*"], routes, request_headers_to_add: [verdict] }];
  const origin = await envoy([filter], { virtual_hosts }, { [ACCESS_CLUSTER]: backend }, { POD_NAMESPACE: "vision" });
  const send = async (headers = {}, path = "/") => {
    const { statusCode: status, body } = await request(origin + path, { headers });
    const text = await body.text();
    return { status, ...(status === 200 && JSON.parse(text)) };
  };
  return { send, questions };
}

describe.skipIf(!HAS_UPSTREAM)("the filters in front of a model", () => {
  test("its sidecar records only what the server has said, and asks once for many requests", async () => {
    const { send, questions } = await through("istio-system/kubeflow-model-predictor");
    const as = (user) => send({ "kubeflow-userid": user, "kubeflow-model-hops": "10.0.0.1", host: "m.other" });
    for (let count = 0; count < 20; count++) expect(await as("member")).toMatchObject({ verdict: "admitted" });
    expect(questions.length).toBeLessThan(10);
    expect(questions.at(-1)).toMatchObject({ "model-namespace": "vision", "model-hops": "10.0.0.1,127.0.0.1" });
    expect(await as("probe")).toMatchObject({ verdict: "checked" });
    expect(await as("probe")).not.toHaveProperty("kubeflow-model-hops");
    expect([await as("stranger"), await as("outage")]).toEqual([{ status: 403 }, { status: 503 }]);
  });

  test.each([
    ["istio-system/kubeflow-model-gateway", "by-host"],
    ["knative-serving/kubeflow-model-activator", "by-header"],
  ])("%s passes its caller on, and finds the profile %s", async (id, namespace) => {
    const { send, questions } = await through(id);
    const revision = { "knative-serving-namespace": "by-header", "knative-serving-revision": "r" };
    expect(await send({ host: "m.By-Host:80", ...revision })).toMatchObject({ "kubeflow-model-hops": "127.0.0.1" });
    expect(questions.at(-1)["model-namespace"]).toBe(namespace);
  });

  test.each([
    [true, { host: "example.com", url: "/serving/vision/iris/v1?a=b" }],
    [false, { host: "iris-vision.example.com", url: "/v1?a=b" }],
  ])("with Knative %s, the gateway leads a model's path to KServe's route", async (knative, routed) => {
    const { send } = await through("istio-system/kubeflow-model-paths", knative);
    expect(await send({ host: "localhost:8080" }, "/serving/vision/iris/v1?a=b")).toMatchObject(routed);
    expect(await send({ host: "localhost:8080" }, "/jupyter/")).toMatchObject({ host: "localhost:8080" });
  });
});
