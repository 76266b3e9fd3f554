import fc from "fast-check";
import { expect, test } from "vitest";
import { CATALOG } from "../../src/components";
import { keyOf } from "../../src/manifest/identity";
import { planData } from "../../src/plan/explain";
import { Graph } from "../../src/plan/graph";
import { plan } from "../../src/plan/planner";
import { access, core, definition, deployment, namespace, service, webhook, widget } from "../support/objects";

const name = fc.constantFrom("p", "q", "r");
const id = fc.tuple(fc.constantFrom("a", "b"), name).map((parts) => parts.join("/"));
const rules = [{ apiGroups: ["example.com"], resources: ["widgets"], verbs: ["update"] }];
const piece = fc.oneof(
  fc.constantFrom(namespace("a"), namespace("b"), definition()),
  id.map((each) => core("ConfigMap", each)),
  id.map((each) => widget(each)),
  id.map((each) => access(each, rules as any)),
  fc
    .tuple(id, name, name, fc.boolean())
    .map(([each, account, map, optional]) => [
      service(each),
      deployment(each, { serviceAccountName: account, volumes: [{ configMap: { name: map, optional } }] }),
    ]),
  fc
    .tuple(name, id, fc.constantFrom("/pods", "/configmaps", "example.com/widgets", "*/*"), fc.constantFrom("", "Q0E="))
    .map(([hook, backend, target, caBundle]) => webhook(hook, backend, target, { caBundle })),
);
const installs = fc
  .array(piece, { minLength: 5, maxLength: 30 })
  .map((pieces) => [
    ...new Map(pieces.flat().map((object) => [keyOf(object), { object, component: "test" }])).values(),
  ]);
const holds = (arbitrary, check) =>
  fc.assert(
    fc.property(arbitrary, (value) => void check(value)),
    { seed: 7, numRuns: 200 },
  );
const planOf = (objects) => plan({ objects, facts: CATALOG.facts });

test("shuffling the input changes nothing", () => {
  const shuffled = installs.chain((objects) =>
    fc.tuple(fc.constant(objects), fc.shuffledSubarray(objects, { minLength: objects.length })),
  );
  holds(shuffled, ([objects, again]) => expect(planData(planOf(again))).toEqual(planData(planOf(objects))));
});

test("every edge survives reduction as a path, and no edge that is kept is implied", () => {
  holds(installs, (objects) => {
    const { steps, graph } = planOf(objects);
    const reduced = new Graph();
    for (const { key, needs } of steps) for (const edge of needs) reduced.add(key, edge);
    for (const { key, needs } of steps) {
      expect([...reduced.closure([key])]).toEqual(expect.arrayContaining(graph.edgesOf(key).map((edge) => edge.key)));
      for (const edge of needs)
        expect(reduced.closure(needs.filter((other) => other !== edge).map((other) => other.key))).not.toContain(
          edge.key,
        );
    }
  });
});

test("the steps are in an order that can be applied, with a reason on every edge", () => {
  holds(installs, (objects) => {
    const seen = new Set();
    for (const { key, needs } of planOf(objects).steps) {
      expect(needs.filter((edge) => !seen.has(edge.key) || !edge.reason)).toEqual([]);
      seen.add(key);
    }
    expect(seen.size).toBe(objects.length);
  });
});

test("a chain of 50,000 does not overflow the stack", () => {
  const graph = new Graph();
  for (let at = 1; at <= 50_000; at++) graph.add(String(at), { key: String(at - 1), reason: "", required: true });
  expect((graph.depths(["50000"]) as any).depths.get("50000")).toBe(50_000);
});
