import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { Lab } from "../../rig/lab";
import { access, core, definition, deployment, namespace, object, widget } from "../../support/objects";
import { succeed, writeFiles } from "../../support/run";
import { only } from "../../support/upstream";

const WRITES = ["create", "update", "patch", "delete"];
const FROM_CONFIG = 'new kf.Kubeflow("ml", kf.argsFromConfig());';
let lab: Lab;

beforeAll(async () => {
  lab = await Lab.start(["cert-manager"]);
});
afterAll(() => lab?.stop());

/** Drops the state and leaves the cluster as it is. */
async function forgetStack() {
  await succeed(lab.pulumi("stack", "rm", "--force", "--yes"));
  await succeed(lab.pulumi("stack", "init", "test"));
  lab.useProgram(FROM_CONFIG);
}

async function refusal(stack?) {
  const earlier = lab.writes(WRITES).length;
  const { status, output } = await lab.tryUp(stack);
  expect({ status, writes: lab.writes(WRITES).slice(earlier) }, output).not.toMatchObject({ status: 0 });
  expect(lab.writes(WRITES).slice(earlier)).toEqual([]);
  return output;
}

const stackOf = (objects, settings = {}) => ({ components: only({}), overlays: { own: { objects } }, ...settings });

test("a setting beside `config:`, which Pulumi would ignore, is refused", async () => {
  const file = join(lab.project, "Pulumi.test.yaml");
  lab.configure({ preset: "trainer" });
  writeFileSync(
    file,
    JSON.stringify({ ...JSON.parse(readFileSync(file, "utf8")), "kubeflow:gateway": { hostname: "a.example.com" } }),
  );
  expect(await refusal()).toContain("kubeflow:gateway: Pulumi ignores a key that is beside `config:`");
});

describe("users' objects", () => {
  beforeEach(forgetStack);

  test.each([
    ["the gates on", "a", {}, undefined],
    ["the gates off", "b", { gates: false }, undefined],
    ["KUBEFLOW_SKIP_WAITS", "c", {}, "1"],
  ])("with %s, a namespace and a CRD stay while they hold what is not this stack's", async (_, name, gates, skip) => {
    const kind = `Kind${name}`;
    const [home, crd, stays] = [namespace(name), definition(kind), core("ConfigMap", `stays-${name}`)];
    lab.env.KUBEFLOW_SKIP_WAITS = skip;
    await lab.up(stackOf([home, crd, stays]));
    const metadata = { annotations: { "pulumi-kubeflow/owner": "other/stack/ml" } };
    await lab.apply([
      core("Secret", `${name}/theirs`, { metadata }),
      deployment(`${name}/theirs`),
      widget("default/theirs", { kind }),
    ]);
    expect(await refusal(stackOf([crd, stays], gates))).toContain(
      `Namespace/${name}, and with it Secret/${name}/theirs, Deployment/${name}/theirs.`,
    );
    expect(await refusal(stackOf([home, stays], gates))).toContain(`and with it ${kind}/default/theirs`);
    delete lab.env.KUBEFLOW_SKIP_WAITS;
  });

  test("allowDelete lets a claim, its namespace and a CRD with an instance go in one run, and nothing else", async () => {
    const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
    const [going, staying] = ["d/data", "stays"].map((id) => core("PersistentVolumeClaim", id, { spec }));
    await lab.up(stackOf([namespace("d"), going, staying, definition("Kindd")]));
    await lab.apply([core("Secret", "d/theirs"), widget("default/theirs", { kind: "Kindd" })]);
    const allowDelete = /`allowDelete: \[(.*)\]`/.exec(await refusal(stackOf([staying])))![1].split(", ");
    expect(allowDelete).toHaveLength(3);
    expect(await refusal(stackOf([], { allowDelete }))).toContain("would delete PersistentVolumeClaim/default/stays");
    await lab.up(stackOf([staying], { allowDelete }));
    expect([await lab.get("namespace d"), await lab.get("crd kindds.example.com")]).toEqual([null, null]);
    await lab.expectNoChanges();
    await lab.up(stackOf([staying]));
    const { resources } = JSON.parse((await succeed(lab.pulumi("stack", "export"))).stdout).deployment;
    expect(resources.filter(({ protect }) => protect).map(({ urn }) => urn.split("/").at(-1))).toEqual([
      "stays",
      "protectData",
    ]);
  });

  test("a library that may not look installs with the gates off, and then neither deletes nor adopts", async () => {
    const rules = [{ apiGroups: [""], resources: ["configmaps"], verbs: ["*"] }];
    await lab.apply(access("default/narrow", rules));
    const file = JSON.parse(await lab.kubectl("config view --raw -o json"));
    file.users[0].user = { token: (await lab.kubectl("create token narrow")).trim() };
    writeFiles(lab.project, { "narrow.json": file });
    const blind = { gates: false, "kubernetes:kubeconfig": `${lab.project}/narrow.json` };
    const maps = ["one", "two"].map((name) => core("ConfigMap", name));
    expect((await lab.up(stackOf(maps, blind))).output).toMatch(/was not checked.*forbidden/);
    await lab.up();
    expect(await refusal(stackOf(maps.slice(1), blind))).toMatch(/would delete ConfigMap\/default\/one[^]*forbidden/);
    expect(await refusal(stackOf(maps, { ...blind, adopt: true }))).toContain("would adopt objects");
  });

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

  test("the API server judges what a user wrote before the first write", async () => {
    const claim = core("PersistentVolumeClaim", "odd", { spec: { resources: { requests: { storage: "1Gi" } } } });
    expect(await refusal(stackOf([namespace("first"), claim]))).toMatch(
      /overlays.own.objects\[1\]: the API server would refuse .*spec.accessModes: Required value/,
    );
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
    expect(await lab.census()).toEqual(census);
  });

  test("another program's CRD is named with its writer, and the advice leaves it alone", async () => {
    const versions = [{ ...definition().spec.versions[0], name: "v2beta1" }];
    const theirs = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "mpijobs.kubeflow.org", {
      spec: { ...definition("MPIJob").spec, group: "kubeflow.org", versions },
    });
    await lab.kubectl("create -f -", theirs);
    const before = await lab.get("crd mpijobs.kubeflow.org");
    for (const adopt of [false, true]) {
      const output = await refusal({ components: only({ trainingOperator: true }), adopt });
      expect(output).toMatch(/written by kubectl-create[^]*another program's[^]*`components.trainingOperator: false`/);
      expect(output).not.toMatch(/kube-apiserver|existing: |adopt: true|storedVersions/);
    }
    await lab.up({ components: only({ trainingOperator: false }) });
    expect((await lab.get("crd mpijobs.kubeflow.org")).spec).toEqual(before.spec);
  });
});

describe("credentials", () => {
  const database = { host: "db.example.com", username: "katib", password: "the-external-one" };
  const profiles = { profiles: [{ name: "team", owner: "ada@example.com" }] };
  const platform = (katib, settings = {}) => ({
    allowUnsafe: ["noLogin"],
    components: only({ certManager: true, istio: true, gateway: true, dex: true, profiles, katib }),
    crdDescriptions: false,
    ...settings,
  });
  const password = async () => atob((await lab.get("secret katib-mysql-secrets -n kubeflow")).data.MYSQL_ROOT_PASSWORD);
  beforeAll(forgetStack);

  test("an external database's password does not become the bundled one's", async () => {
    await lab.up(platform({ database }));
    expect(await password()).toBe(database.password);
    await lab.up(platform(true));
    expect(await password()).toMatch(/^[0-9a-f]{32}$/);
  });

  test("pull secrets join those of a profile's account, and the account outlives them", async () => {
    const account = () => lab.get("serviceaccount default-editor -n team");
    const { metadata } = await account();
    const patch = JSON.stringify({ imagePullSecrets: [{ name: "theirs" }] });
    await lab.kubectl(["patch", "serviceaccount", "default-editor", "-n", "team", "-p", patch]);
    await lab.up(platform(true, { images: { pullSecrets: ["login"] } }));
    expect((await account()).imagePullSecrets).toEqual([{ name: "theirs" }, { name: "login" }]);
    await lab.expectNoChanges();
    await lab.up(platform(true));
    expect(await account()).toMatchObject({
      metadata: { uid: metadata.uid },
      imagePullSecrets: [{ name: "theirs" }],
    });
    await lab.expectNoChanges();
  });

  test("an adoption with the gates off keeps them", async () => {
    const held = async () => [await password(), (await lab.get("secret dex-oidc-client -n auth")).data];
    const before = await held();
    await forgetStack();
    await lab.up(platform(true, { adopt: true, gates: false }));
    expect(await held()).toEqual(before);
  });
});

test("two components of one name and different classes are told apart", async () => {
  await forgetStack();
  const claim = core("PersistentVolumeClaim", "twin", {
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
  });
  lab.useProgram(`new kf.Overlay("ml", { objects: [${JSON.stringify(claim)}] });
    new kf.Namespaces("ml", { names: ["twin"] });`);
  await lab.up();
  await lab.up();
  await lab.expectNoChanges();
});
