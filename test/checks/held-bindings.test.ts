import { expect, test } from "vitest";
import { holdBindings, restoreBindings } from "../../src/components/profiles/held-bindings";
import { keyOf } from "../../src/manifest";
import { object } from "../support/objects";

const user = (name) => ({ kind: "User", name });
const account = (name) => ({ kind: "ServiceAccount", name, namespace: "team" });
const binding = (name, subjects, annotations = {}) =>
  object("rbac.authorization.k8s.io/v1", "RoleBinding", `team/${name}`, { metadata: { annotations }, subjects });

const BINDINGS = [
  binding("ci", [account("ci"), { kind: "Group", name: "system:authenticated" }, user("ops")]),
  binding("user-bo", [user("bo")], { user: "bo", role: "edit" }),
  binding("posing-as-ours", [user("cy")], { "pulumi-kubeflow/owner": "stack" }),
  binding("user-ops", [user("ops"), user("cy")]),
  binding("from-an-overlay", [user("auditor"), account("ci")]),
  binding("default-editor", [account("default-editor"), account("ci")]),
  binding("namespaceAdmin", [user("system:nobody")]),
];

function world() {
  const [bindings, warnings] = [structuredClone(BINDINGS), [] as string[]];
  const merge = async (target, { metadata, subjects }) => {
    const annotations = Object.entries({ ...target.metadata.annotations, ...metadata.annotations });
    target.metadata.annotations = Object.fromEntries(annotations.filter(([, value]) => value !== null));
    target.subjects = subjects;
  };
  const declared = [binding("user-ops", [user("ops")]), binding("from-an-overlay", [user("auditor")])];
  const updating: any = {
    cluster: { list: async () => bindings, merge },
    patience: { seconds: 0 },
    admins: ["ops"],
    declared: new Map(declared.map((each) => [keyOf(each), each])),
    warn: (text) => warnings.push(text),
  };
  const live: any = { profile: object("kubeflow.org/v1", "Profile", "team"), bindings };
  return {
    bindings,
    warnings,
    hold: () => holdBindings(live, updating),
    restore: () => restoreBindings(live, updating),
  };
}
const namesIn = (bindings) => bindings.map(({ subjects }) => subjects.map(({ name }) => name).sort());

test("a suspension leaves the administrators, and names what the stack itself still binds", async () => {
  const { bindings, warnings, hold } = world();
  await hold();
  expect(namesIn(bindings)).toEqual([["ops"], [], [], ["ops"], ["auditor"], ["default-editor"], ["system:nobody"]]);
  expect(bindings[1].metadata.annotations).not.toHaveProperty("user");
  expect(warnings).toEqual([expect.stringContaining("RoleBinding/team/from-an-overlay")]);
});

test("resuming gives everything back, after any number of runs", async () => {
  const { bindings, hold, restore } = world();
  await hold();
  bindings[1].subjects.push(user("bo"));
  await hold();
  await restore();
  await restore();
  expect(namesIn(bindings)).toEqual(namesIn(BINDINGS));
  expect(bindings.map(({ metadata }) => metadata)).toEqual(BINDINGS.map(({ metadata }) => metadata));
});
