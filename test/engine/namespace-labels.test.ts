import { expect, test, vi } from "vitest";
import { labelNamespace } from "../../src/components/profiles/labels";
import { withNamespaceLabels } from "../../src/manifest";

/** What is written to a namespace that has the labels `live`, of which the library gave it those in `given`. */
async function writesFor(wanted, live, given) {
  const apply = vi.fn();
  const fieldsV1 = { "f:metadata": { "f:labels": Object.fromEntries(given.map((key) => [`f:${key}`, {}])) } };
  const managedFields = given.length > 0 ? [{ manager: "pulumi-kubeflow-labels", fieldsV1 }] : [];
  await labelNamespace({ apply } as any, {
    profile: withNamespaceLabels({ apiVersion: "kubeflow.org/v1", kind: "Profile", metadata: { name: "a" } }, wanted),
    namespace: { apiVersion: "v1", kind: "Namespace", metadata: { name: "a", labels: live, managedFields } },
    bindings: [],
  });
  return apply.mock.calls.map(([{ metadata }]) => metadata.labels);
}

test.each([
  ["has no labels of ours and needs none", {}, { other: "x" }, []],
  ["already has the profile's labels", { cost: "1" }, { cost: "1", other: "x" }, ["cost"]],
])("a namespace is not written to if it %s", async (_, wanted, live, given) => {
  expect(await writesFor(wanted, live, given)).toEqual([]);
});

test.each([
  ["a label is new", { cost: "1", tier: "a" }, { cost: "1" }, ["cost"]],
  ["a value has changed", { cost: "2" }, { cost: "1" }, ["cost"]],
  ["the last label has gone", {}, { cost: "1" }, ["cost"]],
  ["somebody else has set the label", { cost: "1" }, { cost: "1" }, []],
])("a namespace gets its profile's labels if %s", async (_, wanted, live, given) => {
  expect(await writesFor(wanted, live, given)).toEqual([wanted]);
});
