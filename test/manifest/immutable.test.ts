import { expect, test } from "vitest";
import { conflictingField } from "../../src/manifest/immutable";
import { core, object } from "../support/objects";

const set = (spec) => object("apps/v1", "StatefulSet", "a/db", { spec });
const binding = (roleRef) => object("rbac.authorization.k8s.io/v1", "RoleBinding", "a/b", { roleRef });
const service = (spec) => core("Service", "a/s", { spec });
const claims = (...names) => set({ volumeClaimTemplates: names.map((name) => ({ metadata: { name } })) });

test.each([
  ["a default that the server filled in", binding({ name: "a" }), binding({ name: "a", apiGroup: "rbac" }), undefined],
  ["another role", binding({ name: "a" }), binding({ name: "b" }), "roleRef"],
  ["an address that the server chose", service({}), service({ clusterIP: "10.0.0.1" }), undefined],
  ["a Service made headless", service({ clusterIP: "None" }), service({ clusterIP: "10.0.0.1" }), "spec.clusterIP"],
  ["a zero value that the server left out", set({ serviceName: "", volumeClaimTemplates: [] }), set({}), undefined],
  ["a value that is not yet known", set({ serviceName: "((kubeflow:a))" }), set({ serviceName: "b" }), undefined],
  ["a claim fewer", claims("a"), claims("a", "b"), "spec.volumeClaimTemplates"],
  [
    "a label fewer in a selector",
    set({ selector: { matchLabels: { a: "1" } } }),
    set({ selector: { matchLabels: { a: "1", b: "2" } } }),
    "spec.selector",
  ],
  [
    "a custom kind of a built-in name",
    object("serving.knative.dev/v1", "Service", "a/s", { spec: { clusterIP: "a" } }),
    service({}),
    undefined,
  ],
])("a live object against its manifest: %s", (_, declared, live, field) =>
  expect(conflictingField(declared, live)).toBe(field),
);
