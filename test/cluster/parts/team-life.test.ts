// One team from its first day to its last, on the real profile controller, kfam and Kueue. The mesh is stood in for.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { suppliedFolder } from "../../../stacks/local/supplied";
import { email } from "../../support/curl";
import { eventually, Lab } from "../../rig/lab";
import { core, object } from "../../support/objects";
import { run, succeed } from "../../support/run";
import { lackingOf, onRealPrograms } from "../../support/supplied";
import { only, RELEASE } from "../../support/upstream";

const MISSING = lackingOf("profile-controller", "kfam");
const queueOf = (name, more = {}) => ({ name, cohort: "lab", quotas: { any: { cpu: 2, memory: "4Gi", ...more } } });
const teamOf = (name, owner, more = {}) => ({
  ...{ name, owner: email(owner), clusterQueue: name },
  ...{ quota: { "requests.ephemeral-storage": "50Gi" }, ...more },
});
const stackOf = (vision, settings = {}, admins = [email("ops")]) => ({
  ...RELEASE,
  crdDescriptions: false,
  components: only({
    ...{ istio: true, gateway: true, dex: true, oauth2Proxy: true },
    kueue: {
      ...{ flavors: [{ name: "any" }], cohorts: [{ name: "lab" }], priorityClasses: [{ name: "urgent", value: 1000 }] },
      clusterQueues: [queueOf("ads", { lendingLimit: { cpu: 1 } }), ...(vision ? [queueOf("vision")] : [])],
    },
    profiles: { admins, profiles: [teamOf("ads", "zed"), ...(vision ? [vision] : [])] },
  }),
  ...settings,
});
const staffed = {
  contributors: [
    { email: email("bo"), role: "admin" },
    { email: email("cy"), role: "view" },
  ],
  labels: { "example.com/cost-center": "4711" },
};

describe.skipIf(MISSING.length > 0)(onRealPrograms("a team's life", MISSING), () => {
  let lab: Lab;
  let volumes;
  afterAll(() => lab?.stop());

  const may = async (user, request, home = "vision") =>
    (await lab.tryKubectl(`auth can-i --as=${email(user)} ${request} -n ${home}`)).status === 0;
  const accountsMay = () =>
    Promise.all(
      ["vision:ci", "partner:any"].map(
        async (id) =>
          (await lab.tryKubectl(`auth can-i --as=system:serviceaccount:${id} list pods -n vision`)).status === 0,
      ),
    );
  async function kfam(path, user = "", body?) {
    const { clusterIP } = (await lab.get("service profiles-kfam -n kubeflow")).spec;
    const sending = body ? ["--data", JSON.stringify(body)] : [];
    const args = ["--silent", "--fail", "--noproxy", "*", "--header", `kubeflow-userid: ${email(user)}`, ...sending];
    return (await succeed(lab.inside(["curl", ...args, `http://${clusterIP}:8081/kfam/v1/${path}`]))).stdout;
  }
  const membersOf = async (home) =>
    (JSON.parse(await kfam(`bindings?namespace=${home}`)).bindings ?? [])
      .map(({ user, RoleRef }) => `${user.name.split("@")[0]} ${RoleRef.name}`)
      .sort();
  const addInDashboard = (owner, user) =>
    kfam("bindings", owner, {
      ...{ user: { kind: "User", name: email(user) }, referredNamespace: "vision" },
      RoleRef: { kind: "ClusterRole", name: "edit" },
    });
  const meshOf = async (home) =>
    JSON.stringify((await lab.list(`authorizationpolicies -n ${home}`)).map(({ spec }) => spec));
  const podOf = (script, cpu = "10m") => ({
    restartPolicy: "Never",
    terminationGracePeriodSeconds: 1,
    securityContext: { fsGroup: 1000 },
    containers: [{ name: "main", image: "busybox", command: ["sh", "-c", script], resources: { requests: { cpu } } }],
  });
  const submit = (id, cpu, more = {}) =>
    lab.apply(
      object("batch/v1", "Job", id, {
        metadata: { labels: { "kueue.x-k8s.io/queue-name": "default", ...more } },
        spec: { template: { spec: podOf("sleep 3000", cpu) } },
      }),
    );
  const isRunning = async (home, name) => (await lab.get(`job ${name} -n ${home}`)).spec.suspend === false;
  const volumeOf = async (home) => {
    const { metadata, spec } = await lab.get(`pvc work -n ${home}`);
    const { local } = (await lab.get(`pv ${spec.volumeName}`)).spec;
    return [metadata.uid, metadata.deletionTimestamp, readFileSync(join(local.path, "file"), "utf8")];
  };

  beforeAll(async () => {
    lab = await Lab.start(["kueue"], { supplied: suppliedFolder() });
    await lab.up(stackOf(undefined));
  });

  test("it is made, beside a team that has a volume", async () => {
    await lab.up(stackOf(teamOf("vision", "ada")));
    for (const home of ["ads", "vision"]) {
      const spec = {
        ...podOf(`echo ${home} > /work/file`),
        volumes: [{ name: "work", persistentVolumeClaim: { claimName: "work" } }],
      };
      Object.assign(spec.containers[0], { volumeMounts: [{ name: "work", mountPath: "/work" }] });
      const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
      await lab.apply([
        core("PersistentVolumeClaim", `${home}/work`, { spec: claim }),
        core("Pod", `${home}/writer`, { spec }),
      ]);
      await lab.kubectl(`wait pod writer -n ${home} --for=jsonpath={.status.phase}=Succeeded --timeout=120s`);
    }
    volumes = { ads: await volumeOf("ads"), vision: await volumeOf("vision") };
    expect(volumes.ads[2]).toBe("ads\n");
    expect(await membersOf("vision")).toEqual(["ada admin", "ops admin"]);
  });

  test("it gets an admin, a viewer and a label", async () => {
    await lab.up(stackOf(teamOf("vision", "ada", staffed)));
    expect(await membersOf("vision")).toEqual(["ada admin", "bo admin", "cy view", "ops admin"]);
    const rights = (user) =>
      Promise.all(["list pods", "create pods", "create rolebindings"].map((each) => may(user, each)));
    expect([await rights("bo"), await rights("cy"), await rights("zed")]).toEqual([
      [true, true, true],
      [true, false, false],
      [false, false, false],
    ]);
    expect((await lab.get("namespace vision")).metadata.labels).toMatchObject({
      ...staffed.labels,
      "istio-injection": "enabled",
    });
    await lab.expectNoChanges();
  });

  test("it is handed to a new owner, and whoever has left loses what the dashboard gave them too", async () => {
    for (const user of ["ada", "cy", "guest"]) await addInDashboard("ada", user);
    await lab.apply({
      ...(object("kubeflow.org/v1", "Profile", "own") as any),
      spec: { owner: { kind: "User", name: email("eve") } },
    });
    await lab.up(stackOf(teamOf("vision", "dee", { contributors: staffed.contributors.slice(0, 1) })));
    expect(await membersOf("vision")).toEqual(["bo admin", "dee admin", "guest edit", "ops admin"]);
    expect(await Promise.all(["ada", "cy", "dee"].map((user) => may(user, "list pods")))).toEqual([false, false, true]);
    expect(await meshOf("vision")).not.toMatch(/ada@|cy@/);
    expect((await lab.get("namespace vision")).metadata.labels).not.toHaveProperty(["example.com/cost-center"]);
  });

  test("the administrators follow into a profile that the stack does not hold", async () => {
    expect(await membersOf("own")).toEqual(["eve admin", "ops admin"]);
    expect(await meshOf("own")).toContain(email("ops"));
  });

  test("it borrows no more than the other team lends, and that team gets its quota back", async () => {
    for (const name of ["one", "two", "three"])
      await submit(`vision/${name}`, 1, { "kueue.x-k8s.io/priority-class": "urgent" });
    const running = async () => (await lab.list("jobs -n vision")).filter(({ spec }) => !spec.suspend).length;
    await eventually("three jobs", async () => (await running()) === 3);
    await submit("vision/four", 1);
    await eventually("Kueue's verdict", async () =>
      (await lab.list("workloads -n vision")).some(({ status }) =>
        /insufficient .*quota for cpu/.test(status?.conditions?.[0]?.message),
      ),
    );
    expect(await isRunning("vision", "four")).toBe(false);
    await submit("ads/own", 2);
    await eventually("the other team's job", () => isRunning("ads", "own"));
    expect(await running()).toBe(2);
    const [{ status }] = await lab.list("workloads -n ads");
    expect(status.admission.podSetAssignments[0].resourceUsage).toMatchObject({ "ephemeral-storage": "256Mi" });
  });

  test("it is suspended: only the administrators get in, its tokens end, and its volume stays", async () => {
    const token = (await lab.kubectl("create token default-editor -n vision")).trim();
    const review = { apiVersion: "authentication.k8s.io/v1", kind: "TokenReview", spec: { token } };
    const isValid = async () =>
      JSON.parse(
        await lab.kubectl("create --raw /apis/authentication.k8s.io/v1/tokenreviews -f -", JSON.stringify(review)),
      ).status.authenticated === true;
    expect(await isValid()).toBe(true);
    const subjects = [
      { kind: "ServiceAccount", name: "ci", namespace: "vision" },
      { kind: "Group", name: "system:serviceaccounts:partner" },
    ];
    const roleRef = { kind: "ClusterRole", name: "kubeflow-admin" };
    await lab.apply(object("rbac.authorization.k8s.io/v1", "RoleBinding", "vision/ci", { roleRef, subjects }));
    expect(await accountsMay()).toEqual([true, true]);
    await lab.up(stackOf(teamOf("vision", "dee", { ...staffed, suspend: true }), {}, [email("pat")]));
    expect(await membersOf("vision")).toEqual(["pat admin", "system:nobody admin"]);
    expect(await membersOf("own")).toEqual(["eve admin", "pat admin"]);
    expect(await meshOf("vision")).not.toMatch(/dee@|bo@|ops@/);
    expect((await lab.get("authorizationpolicy suspended -n vision")).spec.action).toBe("DENY");
    expect([...(await accountsMay()), await may("guest", "list pods")]).toEqual([false, false, false]);
    await eventually("the account", () => lab.get("serviceaccount default-editor -n vision"));
    expect((await lab.tryKubectl("create token default-editor -n vision")).stderr).toContain("is suspended");
    await eventually("the token to end", async () => !(await isValid()), 30);
    expect(await volumeOf("vision")).toEqual(volumes.vision);
  });

  test("it comes back", async () => {
    await lab.up(stackOf(teamOf("vision", "dee", { serviceAccountAnnotations: { role: "vision" } })));
    expect(await membersOf("vision")).toEqual(["dee admin", "guest edit", "ops admin"]);
    expect(await accountsMay()).toEqual([true, true]);
    expect((await lab.get("serviceaccount default-editor -n vision")).metadata.annotations.role).toBe("vision");
  });

  test("a bundle of this cluster has the real logs, and not the generated secret", async () => {
    const file = join(lab.folder, "bundle.tgz");
    await succeed(lab.command("status", "--bundle", file));
    const { stdout } = await succeed(run(["tar", "-xzOf", file]));
    const secret = atob((await lab.get("secret dex-oidc-client -n auth")).data.OIDC_CLIENT_SECRET);
    expect([stdout.includes("Start to Reconcile"), stdout.includes("kubelet: v1."), stdout.includes(secret)]).toEqual([
      true,
      true,
      false,
    ]);
  });

  test("it is removed in one run, by the line that the refusal prints", async () => {
    const writes = lab.writes(["create", "update", "patch", "delete"]).length;
    const { output } = await lab.tryUp(stackOf(undefined));
    expect(output).toContain("would delete Profile/vision and its namespace, with PersistentVolumeClaim/vision/work");
    expect(output).toContain("`allowDelete: [Profile/vision]`");
    lab.configure(stackOf(undefined, { allowDelete: ["Profile/vision"] }));
    await succeed(lab.pulumi("preview"));
    expect(lab.writes(["create", "update", "patch", "delete"])).toHaveLength(writes);
    await lab.up();
    await eventually("the namespace to go", async () => !(await lab.get("namespace vision")));
    await lab.expectNoChanges();
  });

  test("the other team is as it was, and is still protected", async () => {
    expect(await volumeOf("ads")).toEqual(volumes.ads);
    expect(await isRunning("ads", "own")).toBe(true);
    const emptied = stackOf(undefined, { allowDelete: ["Profile/vision"] });
    emptied.components.profiles.profiles = [];
    expect((await lab.tryUp(emptied)).output).toContain("`allowDelete: [Profile/vision, Profile/ads]`");
    expect((await lab.pulumi("destroy", "--yes", "--skip-preview")).output).toContain("protected");
    await lab.up(stackOf(undefined));
    expect(await volumeOf("ads")).toEqual(volumes.ads);
    expect(lab.failedWrites()).toEqual([]);
  });
});
