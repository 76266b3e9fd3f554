// How a run tells its own objects from those of a user, another program, another component or another state.
import { beforeEach, expect, test } from "vitest";
import { core, definition, namespace, object, widget } from "../../support/objects";
import { folderOf, succeed } from "../../support/run";
import { only } from "../../support/upstream";
import { claim, lab, refusal, stackOf } from "./runs";

beforeEach(() => lab.from());

test("the cluster gives the scope and the plural of a kind whose CRD is not in the plan", async () => {
  const named = (kind, plural, scope) => ({
    ...definition(kind, { scope, names: { kind, plural } }),
    metadata: { name: `${plural}.example.com` },
  });
  await lab.apply([named("Mouse", "mice", "Namespaced"), named("Goose", "geese", "Cluster"), namespace("farm")]);
  await lab.kubectl("wait crd mice.example.com geese.example.com --for=condition=Established");
  const farm = (name) => ({
    components: only({}),
    overlays: { own: { namespace: "farm", objects: ["Mouse", "Goose"].map((kind) => widget(name, { kind })) } },
  });
  await lab.up(farm("ours"));
  expect((await lab.list("mice,geese -A")).map(({ metadata }) => metadata.namespace)).toEqual(["farm", undefined]);
  await lab.expectNoChanges();
  await lab.apply(widget("theirs", { kind: "Goose" }));
  expect(await refusal(farm("theirs"))).toContain("somebody else made Goose/theirs");
});

test("a new parent is refused by name, and its advice keeps every object", async () => {
  const objects = JSON.stringify([core("ConfigMap", "moves")]);
  const program = (options) =>
    lab.useProgram(`const parent = new pulumi.ComponentResource("my:index:Group", "group");
      new kf.Overlay("own", { objects: ${objects}, protectData: false }, { ${options} });`);
  program("");
  await lab.up();
  const census = await lab.census();
  program("parent");
  const [, aliases] = /If you changed its parent, pass `(aliases: .*)`/.exec(await refusal())!;
  program(`parent, ${aliases}`);
  await lab.up();
  expect(await lab.census()).toMatchObject(census);
  expect(await lab.addedSince(census)).toEqual([]);
});

test("another program's CRD is named with its writer, and the advice leaves it alone", async () => {
  const versions = [{ ...definition().spec.versions[0], name: "v2beta1" }];
  const theirs = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "mpijobs.kubeflow.org", {
    spec: { ...definition("MPIJob").spec, group: "kubeflow.org", versions },
  });
  await lab.kubectl("create -f -", theirs);
  const before = await lab.get("crd mpijobs.kubeflow.org");
  for (const adopt of [false, true]) {
    const output = await refusal({ components: only({ trainingOperator: true }), crdDescriptions: false, adopt });
    expect(output).toMatch(/written by kubectl-create[^]*another program's[^]*`components.trainingOperator: false`/);
    expect(output).not.toMatch(/kube-apiserver|existing: |adopt: true|storedVersions/);
  }
  await lab.up({ components: only({ trainingOperator: false }) });
  expect((await lab.get("crd mpijobs.kubeflow.org")).spec).toEqual(before.spec);
});

test("two components of one name and different classes are told apart", async () => {
  lab.useProgram(`new kf.Overlay("ml", { objects: [${JSON.stringify(claim("twin"))}] });
    new kf.Namespaces("ml", { names: ["twin"] });`);
  await lab.up();
  await lab.up(undefined, "--expect-no-changes");
  await lab.expectNoChanges();
});

test("a second state with the same names is refused, and the first is left as it was", async () => {
  // With checkpoints, a refused run leaves something in the second state, which must not let its next run through.
  const first = (lab.env = { ...lab.env, PULUMI_SKIP_CHECKPOINTS: undefined });
  await lab.up(stackOf([namespace("a"), core("ConfigMap", "a/map"), definition()]));
  lab.env = { ...first, PULUMI_BACKEND_URL: `file://${folderOf()}` };
  await succeed(lab.pulumi("stack", "init", "test"));
  for (const command of [["preview"], [], []])
    expect(await refusal(undefined, ...command)).toContain("belong to another Pulumi state");
  lab.env = first;
  await succeed(lab.pulumi("stack", "select", "test"));
  await lab.expectNoChanges();
});
