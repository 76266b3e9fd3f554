// What each kind of change to a stack that exists does to the cluster.
import { beforeEach, expect, test } from "vitest";
import { ALL_WRITES } from "../../rig/audit";
import { startingPoint } from "../../rig/world";
import { access, core, definition, deployment, namespace } from "../../support/objects";
import { succeed, writeFiles } from "../../support/run";
import { lab, refusal, stackOf } from "./runs";

const WORKLOADS = ["reads-map", "reads-secret", "reads-nothing"];

function objectsOf({ setting = "a", token = "first-token", role = "app", replicas = 1, crd = definition() }) {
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
    crd,
  ];
}

/** Writes the program's input, with these changes to what was installed. */
function propose({ name = "own", opts = {}, args = {}, ...changes }) {
  writeFiles(lab.project, { "input.json": JSON.stringify([name, stackOf(objectsOf(changes), args), opts]) });
}

/** Applies a change, and returns what was written for it. */
async function change(changes) {
  propose(changes);
  const since = lab.mark();
  await lab.up();
  expect(lab.failedWrites()).toEqual([]);
  return since.writes(ALL_WRITES);
}

async function restartedBy(changes) {
  const revisions = async () =>
    (await lab.list(`deployments ${WORKLOADS.join(" ")} -n a`)).map(
      ({ metadata }) => metadata.annotations["deployment.kubernetes.io/revision"],
    );
  const before = await revisions();
  await change(changes);
  const after = await revisions();
  return WORKLOADS.filter((_, at) => before[at] !== after[at]);
}

const installed = startingPoint(async () => {
  await lab.from();
  lab.useProgram('new kf.Kubeflow(...require("./input.json"));');
  await change({});
});
beforeEach(() => lab.from(installed));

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

test("a changed Secret restarts just the pods that read it, and its preview shows neither value", async () => {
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
  await change({});
  expect(await lab.census()).toMatchObject(census);
  expect(await lab.addedSince(census)).toEqual([]);
});

test("a CRD that would drop a stored version is refused at preview", async () => {
  const crd = definition();
  crd.spec.versions[0].name = "v2";
  propose({ crd });
  expect(await refusal(undefined, "preview")).toContain("widgets.example.com would lose v1");
});

test("a rename is refused, and the next run, with an alias, deletes nothing", async () => {
  const census = await lab.census();
  propose({ name: "renamed" });
  expect(await refusal()).toContain('aliases: [{ name: "own" }]');
  const writes = await change({ name: "renamed", opts: { aliases: [{ name: "own" }] } });
  expect(writes.filter(({ verb }) => verb === "delete")).toEqual([]);
  expect(await lab.census()).toMatchObject(census);
  expect(await lab.addedSince(census)).toEqual([]);
  await lab.expectNoChanges();
});
