import { expect, test } from "vitest";
import { allowOnly, grpcRoutes, principalOf, type Route } from "../../src/components/istio/provides";
import { passes } from "../support/mesh";
import { deployment } from "../support/objects";

const server = deployment("kubeflow/server", {}, { "sidecar.istio.io/inject": "false" });
const [agent, ui] = ["agent", "ui"].map((name) => principalOf("kubeflow", name));
const objects = allowOnly(server, [
  { port: 80, routes: ["GET /", "GET /static/{**}", "GET /runs/{id}", "POST /runs"] },
  { port: 80, routes: ["DELETE /runs/{id}"], callers: [deployment("kubeflow/ui", { serviceAccountName: "ui" })] },
  { port: 80, routes: "any", callers: [agent] },
  { port: 90, routes: grpcRoutes("api.Runs", ["Report"]), callers: [ui] },
]);

test.each([
  [80, "GET /runs/1?a=b", undefined, true],
  [80, "GET /static/a/b.js", undefined, true],
  [80, "GET /runs/1/log", undefined, false],
  [80, "GET /runs", undefined, false],
  [80, "GET /Runs/1", undefined, false],
  [80, "GET //runs/1", undefined, false],
  [80, "POST /runs/1", undefined, false],
  [80, "OPTIONS /", undefined, false],
  [80, "DELETE /runs/1", undefined, false],
  [80, undefined, undefined, false],
  [80, "DELETE /runs/1", ui, true],
  [80, "GET /runs/1", ui, true],
  [80, "GET /runs/1/log", ui, false],
  [80, "GET /runs/1/log", agent, true],
  [80, undefined, agent, true],
  [90, "POST /api.Runs/Report", ui, true],
  [90, "POST /api.Runs/Get", ui, false],
  [90, "POST /api.Runs/Report", agent, false],
  [91, "GET /", agent, false],
])("on port %s, %s from %s passes: %s", (port, route, caller, expected) =>
  expect(passes(objects, server, port, route, { caller })).toBe(expected),
);

test("a request cannot name another method in a header", () =>
  expect(passes(objects, server, 80, "POST /runs", { headers: { "x-http-method-override": "GET" } })).toBe(false));

test("an empty list closes everything, and an empty list of callers names nobody", () => {
  expect(passes(allowOnly(server, []), server, 80, "GET /")).toBe(false);
  expect(passes(allowOnly(server, [{ port: 80, routes: "any", callers: [] }]), server, 80, "GET /")).toBe(false);
});

test("the server gets a sidecar, which refuses encoded slashes", () => {
  expect(server.spec.template.metadata.labels["sidecar.istio.io/inject"]).toBe("true");
  expect(objects[1].spec.configPatches[0].patch.value.typed_config).toMatchObject({
    normalize_path: true,
    path_with_escaped_slashes_action: "REJECT_REQUEST",
  });
});

test.each<Route>(["GET /runs/{id}:stop", "GET /a/{**}/b", "GET /a*", "GET /a//b"])("%s is refused", (route) =>
  expect(() => allowOnly(server, [{ port: 80, routes: [route] }])).toThrow("cannot match"),
);
