import { afterAll, beforeAll, expect, test } from "vitest";
import { Lab } from "../../rig/lab";
import { access, core, definition, deployment, namespace, widget } from "../../support/objects";
import { succeed, writeFiles } from "../../support/run";
import { only } from "../../support/upstream";

const PROGRAM = 'new kf.Kubeflow(...require("./input.json"));';
const WRITES = ["create", "update", "patch", "delete"];
const WORKLOADS = ["reads-map", "reads-secret", "reads-nothing"];
const START = { setting: "a", token: "first-token", role: "app", replicas: 1, crd: definition() as any };
let lab: Lab;
let current = { ...START, name: "own", opts: {}, args: {} };

function objectsOf({ setting, token, role, replicas, crd }) {
  const [account, clusterRole, binding] = access("a/app");
  const plain = deployment("a/reads-nothing", { serviceAccountName: "app" });
  return [
    namespace("a"),
    core("ConfigMap", "a/map", { data: { setting } }),
    core("Secret", "a/secret", { stringData: { token } }),
    deployment("a/reads-map", { volumes: [{ name: "map", configMap: { name: "map" } }] }),
    deployment("a/reads-secret", { volumes: [{ name: "secret", secret: { secretName: "secret" } }] }),
    { ...plain, spec: { ...plain.spec, replicas } },
    account,
    clusterRole,
    { ...binding, roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: role } },
    ...(crd ? [crd] : []),
  ];
}

/** Writes the program's input, with these changes to the last one that was kept. */
function propose(changes) {
  const { name, opts, args, ...state } = { ...current, ...changes };
  const stack = { components: only({}), overlays: { own: { objects: objectsOf(state) } }, ...args };
  writeFiles(lab.project, { "input.json": JSON.stringify([name, stack, opts]) });
}

/** Applies a change, and returns what was written for it. */
async function change(changes) {
  propose(changes);
  const earlier = lab.writes(WRITES).length;
  await succeed(lab.pulumi("up", "--yes"));
  current = { ...current, ...changes };
  expect(lab.failedWrites()).toEqual([]);
  return lab.writes(WRITES).slice(earlier);
}

async function refusal(changes, ...command) {
  propose(changes);
  const earlier = lab.writes(WRITES).length;
  const { status, output } = await lab.pulumi(...(command.length > 0 ? command : ["up", "--yes", "--skip-preview"]));
  expect(status).not.toBe(0);
  expect(lab.writes(WRITES)).toHaveLength(earlier);
  return output;
}

async function restartedBy(changes) {
  const revisions = async () =>
    Promise.all(
      WORKLOADS.map(
        async (name) =>
          (await lab.get(`deployment ${name} -n a`)).metadata.annotations["deployment.kubernetes.io/revision"],
      ),
    );
  const before = await revisions();
  await change(changes);
  const after = await revisions();
  return WORKLOADS.filter((_, at) => before[at] !== after[at]);
}

beforeAll(async () => {
  lab = await Lab.start([]);
  lab.useProgram(PROGRAM);
  propose({});
  await lab.up();
});
afterAll(() => lab?.stop());

test("a one-line change is one object in the preview", async () => {
  propose({ replicas: 2 });
  const { steps } = JSON.parse((await succeed(lab.pulumi("preview", "--json"))).stdout);
  expect(steps.filter(({ op }) => op !== "same")).toMatchObject([
    {
      op: "update",
      urn: expect.stringMatching(/Deployment\/a\/reads-nothing$/),
      detailedDiff: { "spec.replicas": {} },
    },
  ]);
});

test("a changed ConfigMap restarts just the pods that read it", async () =>
  expect(await restartedBy({ setting: "b" })).toEqual(["reads-map"]));

test("so does a changed Secret, and its preview shows neither value", async () => {
  propose({ token: "second-token" });
  const { output } = await succeed(lab.pulumi("preview", "--diff"));
  expect(output).toContain("Secret/a/secret");
  for (const value of ["first-token", "second-token"]) expect(output).not.toMatch(RegExp(`${value}|${btoa(value)}`));
  expect(await restartedBy({ token: "second-token" })).toEqual(["reads-secret"]);
});

test("a binding's new roleRef is a delete and then a create, of the binding alone", async () => {
  const writes = await change({ role: "view" });
  expect(writes.map(({ verb, resource }) => `${verb} ${resource}`)).toEqual([
    "delete clusterrolebindings",
    "patch clusterrolebindings",
  ]);
  expect((await lab.get("clusterrolebinding app")).roleRef.name).toBe("view");
});

test("adopt can come and go on a stack that exists, and replaces nothing", async () => {
  const census = await lab.census();
  await change({ args: { adopt: true } });
  await change({ args: {} });
  expect(await lab.census()).toEqual(census);
});

test("a CRD that would drop a stored version is refused at preview", async () => {
  const crd = definition();
  crd.spec.versions[0].name = "v2";
  expect(await refusal({ crd }, "preview")).toContain("widgets.example.com would lose v1");
});

test("a CRD that holds a user's object is not removed", async () => {
  await lab.apply(widget("default/theirs"));
  expect(await refusal({ crd: undefined })).toMatch(/widgets.example.com, and with it Widget\/default\/theirs/);
});

test("a rename is refused, and the next run, with an alias, deletes nothing", async () => {
  const census = await lab.census();
  expect(await refusal({ name: "renamed" })).toContain('aliases: [{ name: "own" }]');
  const writes = await change({ name: "renamed", opts: { aliases: [{ name: "own" }] } });
  expect(writes.filter(({ verb }) => verb === "delete")).toEqual([]);
  expect(await lab.census()).toEqual(census);
  await lab.expectNoChanges();
});

test("a destroy is refused, and so is a program that has lost the component", async () => {
  await refusal({}, "destroy", "--yes", "--skip-preview");
  lab.useProgram("");
  expect(await refusal({})).toMatch(/protectData" cannot be deleted/);
  lab.useProgram(PROGRAM);
});

test("the run that turns protectData off names what a destroy would wait for", async () => {
  await lab.apply(widget("default/held", { metadata: { finalizers: ["example.com/cleanup"] } }));
  propose((current = { ...current, args: { protectData: false } }));
  expect((await lab.up()).output).toContain("the finalizers of Widget/default/held.");
});

test("once protectData is off, the CRD can go", async () => {
  await lab.kubectl("delete widget held --wait=false");
  await lab.kubectl(["patch", "widget", "held", "--type=merge", "-p", '{"metadata":{"finalizers":null}}']);
  await change({ crd: undefined });
  expect(await lab.get("crd widgets.example.com")).toBeNull();
});
