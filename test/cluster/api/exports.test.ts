// What the scripts of `render --out` prune, on a cluster that has another export too.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startingPoint } from "../../rig/world";
import { buildRelease, isInHistory, LAST_RELEASE } from "../../support/last-release";
import { core, definition, deployment, namespace, object, widget } from "../../support/objects";
import { fileOf, run, succeed } from "../../support/run";
import { claim, lab, stackOf } from "./runs";

const RBAC = "rbac.authorization.k8s.io";
const DATA = ["PersistentVolumeClaim/c", "Secret/s", "Widget/w"];

const binding = (id, rest = {}) =>
  object(`${RBAC}/v1`, "RoleBinding", id, {
    roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: "view" },
    subjects: [{ apiGroup: RBAC, kind: "User", name: "bo" }],
    ...rest,
  });
const dataIn = (home) => [
  definition(),
  widget(`${home}/w`),
  claim(`${home}/c`),
  core("Secret", `${home}/s`, { stringData: { a: "b" } }),
];
const script = (path, ...args) => lab.inside([join(lab.project, path), ...args]);
const everything = async (home) =>
  (await lab.list(`rolebindings,deployments,secrets,persistentvolumeclaims,widgets -n ${home}`))
    .map(({ kind, metadata }) => `${kind}/${metadata.name}`)
    .sort();

function render(out, objects, ...flags) {
  lab.configure(stackOf(objects));
  return succeed(lab.command("render", "--out", out, ...flags));
}

const neighbour = startingPoint(async () => {
  await lab.from();
  await render("platform", [namespace("platform"), deployment("platform/server"), binding("platform/reads")]);
  await succeed(script("platform/apply.sh"));
});
const expectNeighbour = async () =>
  expect(await everything("platform")).toEqual(["Deployment/server", "RoleBinding/reads"]);

const applied = startingPoint(async () => {
  await lab.from(neighbour);
  await render("a", [namespace("a"), ...dataIn("a"), binding("a/stays"), binding("a/two words")], "--secrets");
  await succeed(script("a/apply.sh"));
});

test("an export prunes its own objects, and neither data, nor a copy of one, nor another export's", async () => {
  await lab.from(applied);
  const { annotations } = (await lab.get("rolebinding stays -n a")).metadata;
  await lab.apply([binding("a/copy", { metadata: { annotations } })]);
  await render("a", [binding("a/stays")]);
  await succeed(script("a/apply.sh"));
  expect(await everything("a")).toEqual([...DATA, "RoleBinding/copy", "RoleBinding/stays"].sort());
  await expectNeighbour();
});

test("an export writes nothing under another name, where it would lose sight of what has left", async () => {
  await lab.from(applied);
  await render("moved", [binding("a/stays"), binding("a/new")]);
  expect(await script("moved/apply.sh")).toMatchObject({ status: 1, stderr: expect.stringContaining("--name a") });
  expect(await everything("a")).not.toContain("RoleBinding/new");
});

test("an export prunes what the last release's applied, and asks before it takes a workload", async ({ skip }) => {
  if (!(await isInHistory(LAST_RELEASE))) skip();
  await lab.from(neighbour);
  const released = join(await buildRelease(LAST_RELEASE), "dist/cli/main.js");
  const idle = deployment("b/idle");
  idle.spec.replicas = 0;
  const stays = [namespace("b"), binding("b/stays")];
  const config = fileOf(stackOf([...stays, ...dataIn("b"), binding("b/leaves"), idle]));
  const args = [process.execPath, released, "render", "--config", config, "--out", "b", "--secrets"];
  await succeed(run(args, { cwd: lab.project }));
  await succeed(script("b/apply.sh"));
  cpSync(join(lab.project, "b"), join(lab.project, "b-released"), { recursive: true });

  await render("b", stays);
  expect(await script("b/apply.sh")).toMatchObject({ status: 1, stderr: expect.stringContaining("b/idle") });
  expect(await everything("b")).toContain("Deployment/idle");
  await succeed(script("b/prune.sh", "--unnamed"));
  expect(await everything("b")).toEqual([...DATA, "RoleBinding/stays"].sort());

  await succeed(script("b-released/apply.sh"));
  await render("b", [...stays, idle]);
  await succeed(script("b/apply.sh"));
  expect(await everything("b")).toEqual([...DATA, "Deployment/idle", "RoleBinding/stays"].sort());
  await expectNeighbour();
});
