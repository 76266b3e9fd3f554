import { cpSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Lab } from "../../rig/lab";
import { buildRelease, isInHistory, LAST_RELEASE } from "../../support/last-release";
import { core, definition, deployment, namespace, object, widget } from "../../support/objects";
import { fileOf, run, succeed } from "../../support/run";
import { only } from "../../support/upstream";

let lab: Lab;
beforeAll(async () => void (lab = await Lab.start(["cert-manager"], { tlsWait: "10s" })));
afterAll(() => lab?.stop());

test("the exported waves apply with kubectl, each once, past webhooks that are slow to answer", async () => {
  lab.configure({
    allowUnsafe: ["noLogin"],
    components: only({ certManager: true, istio: true, gateway: true, dex: true, katib: true }),
  });
  const { objects } = JSON.parse(
    (await succeed(lab.command("render", "--out", "waves", "--secrets", "--json"))).stdout,
  );
  await succeed(lab.inside([join(lab.project, "waves/apply.sh")]));
  expect(lab.failedWrites()).toEqual([]);
  expect(lab.writes()).toHaveLength(objects);
  expect(await lab.uninjectedPods()).toEqual([]);
});

const script = (path, ...args) => lab.inside([join(lab.project, path), ...args]);
const namesIn = async (kinds, home) =>
  (await lab.list(`${kinds} -n ${home}`)).map(({ kind, metadata }) => `${kind}/${metadata.name}`).sort();

test("a contributor who leaves the config loses access, and a profile goes to its new owner", async () => {
  const applied = async (team) => {
    const profiles = { profiles: [{ name: "vision", ...team }] };
    lab.configure({
      allowUnsafe: ["noLogin"],
      components: only({ certManager: true, istio: true, gateway: true, dex: true, katib: true, profiles }),
    });
    await succeed(lab.command("render", "--out", "waves"));
    await succeed(script("waves/apply.sh"));
    return (await namesIn("rolebindings,authorizationpolicies", "vision")).filter((name) => name.includes("/user-"));
  };
  const [bo, cy] = [{ email: "bo@example.com" }, { email: "cy@example.com" }];
  expect(await applied({ owner: "ada@example.com", contributors: [bo, cy] })).toHaveLength(4);
  expect(await applied({ owner: "di@example.com", contributors: [cy] })).toEqual([
    "AuthorizationPolicy/user-cy-example-com-clusterrole-edit",
    "RoleBinding/user-cy-example-com-clusterrole-edit",
  ]);
  expect((await lab.get("namespace vision")).metadata.annotations.owner).toBe("di@example.com");
  expect(await lab.get("rolebinding namespaceAdmin -n vision")).toMatchObject({
    metadata: { annotations: { user: "di@example.com" } },
    subjects: [{ name: "di@example.com" }],
  });
  expect(await namesIn("secrets", "auth")).toContain("Secret/dex-passwords");
});

describe("an export of overlays beside the platform's", () => {
  const RBAC = "rbac.authorization.k8s.io";
  const binding = (id, rest = {}) =>
    object(`${RBAC}/v1`, "RoleBinding", id, {
      roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: "view" },
      subjects: [{ apiGroup: RBAC, kind: "User", name: "bo" }],
      ...rest,
    });
  const claim = { spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } } };
  const dataIn = (home) => [
    ...[definition(), widget(`${home}/w`), core("PersistentVolumeClaim", `${home}/c`, claim)],
    core("Secret", `${home}/s`, { stringData: { a: "b" } }),
  ];
  const DATA = ["PersistentVolumeClaim/c", "Secret/s", "Widget/w"];
  const everything = (home) => namesIn("rolebindings,deployments,secrets,persistentvolumeclaims,widgets", home);
  const configOf = (objects) => ({ components: only({}), overlays: { own: { objects } } });
  const render = (out, objects, ...flags) => {
    lab.configure(configOf(objects));
    return succeed(lab.command("render", "--out", out, ...flags));
  };

  test("prunes its own objects, and neither data, nor a copy of one, nor the platform", async () => {
    const platform = await namesIn("deployments,rolebindings", "istio-system");
    await render("a", [namespace("a"), ...dataIn("a"), binding("a/stays"), binding("a/two words")], "--secrets");
    await succeed(script("a/apply.sh"));
    const { annotations } = (await lab.get("rolebinding stays -n a")).metadata;
    await lab.apply([binding("a/copy", { metadata: { annotations } })]);
    await render("a", [binding("a/stays")]);
    await succeed(script("a/apply.sh"));
    expect(await everything("a")).toEqual([...DATA, "RoleBinding/copy", "RoleBinding/stays"].sort());
    expect(await namesIn("deployments,rolebindings", "istio-system")).toEqual(platform);
  });

  test("writes nothing under another name, where it would lose sight of what has left", async () => {
    await render("moved", [binding("a/stays"), binding("a/new")]);
    expect(await script("moved/apply.sh")).toMatchObject({ status: 1, stderr: expect.stringContaining("--name a") });
    expect(await everything("a")).not.toContain("RoleBinding/new");
  });

  test("prunes what the last release's export applied, and asks before it takes a workload", async ({ skip }) => {
    if (!(await isInHistory(LAST_RELEASE))) skip();
    const released = join(await buildRelease(LAST_RELEASE), "dist/cli/main.js");
    const idle = deployment("b/idle");
    idle.spec.replicas = 0;
    const stays = [namespace("b"), binding("b/stays")];
    const config = fileOf(configOf([...stays, ...dataIn("b"), binding("b/leaves"), idle]));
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
  });
});
