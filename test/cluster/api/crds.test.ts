// CRDs that the state holds as hashes. Each test goes on from the state that the one before it left.
import { cpSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { ROOT } from "../../../stacks/local/shell";
import { Lab } from "../../rig/lab";
import { definition, object } from "../../support/objects";
import { succeed, writeFiles } from "../../support/run";

const CRD = "crd widgets.example.com";
const HASHED = "pulumi-nodejs:dynamic/kubeflow:CustomResourceDefinition";
const NATIVE = "kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition";
const schema = { openAPIV3Schema: { type: "object", description: "Only in the schema." } };
const version = (name, storage = false) => ({ name, served: true, storage, schema });
const widgets = (spec = {}) => definition("Widget", { scope: "Cluster", versions: [version("v1", true)], ...spec });
const widget = (at = "v1") => object(`example.com/${at}`, "Widget", "first");
const twoVersions = [widgets({ versions: [version("v1", true), version("v2")] }), widget("v2")];
let lab: Lab;
let kubeconfig;

/** The context has a namespace, which the provider gives to any object whose CRD it has not seen. */
function use(objects, args = {}, { options = "", provider = {}, before = "" } = {}) {
  const settings = JSON.stringify({ kubeconfig: JSON.stringify(kubeconfig), ...provider });
  writeFiles(lab.project, {
    "index.js": `const kf = require("pulumi-kubeflow"), pulumi = require("@pulumi/pulumi"); ${before}
      const provider = new (require("@pulumi/kubernetes/provider").Provider)("cluster", ${settings});
      new kf.Overlay("own", ${JSON.stringify({ objects, timeoutSeconds: 20, ...args })}, { provider, ${options} });`,
  });
}
const up = () => succeed(lab.pulumi("up", "--yes"));
const resources = () => JSON.parse(readFileSync(lab.stateFile, "utf8")).checkpoint.latest.resources ?? [];
const recorded = () => resources().filter(({ urn }) => urn.endsWith("/widgets.example.com"));
const uids = () => Promise.all([CRD, "widget first"].map(async (id) => (await lab.get(id)).metadata.uid));
const packages = () => join(lab.project, "node_modules");

beforeAll(async () => {
  lab = await Lab.start([]);
  kubeconfig = parse(
    (await succeed(lab.inside(["kubectl", "config", "view", "--raw", "--flatten", "--minify"]))).stdout,
  );
  kubeconfig.contexts[0].context.namespace = "kube-public";
  lab.env.KUBEFLOW_CACHE = join(lab.folder, "cache");
  unlinkSync(packages());
  mkdirSync(packages());
  for (const name of readdirSync(join(ROOT, "node_modules")))
    symlinkSync(join(ROOT, "node_modules", name), join(packages(), name));
  for (const path of ["dist", "package.json"])
    cpSync(join(ROOT, path), join(packages(), "pulumi-kubeflow", path), { recursive: true });
});
afterAll(() => lab?.stop());

test("the state holds a CRD's name, versions and hash, and no schema or credential", async () => {
  use([widgets(), widget()]);
  await up();
  expect(lab.failedWrites()).toEqual([]);
  const [{ type, inputs }] = recorded();
  expect(type).toBe(HASHED);
  expect(inputs).toMatchObject({ metadata: { name: "widgets.example.com" }, versions: { v1: "served, storage" } });
  expect(inputs.hash).toMatch(/^[0-9a-f]{64}$/);
  const ours = JSON.stringify(resources().filter(({ urn }) => urn.includes("pulumi-nodejs")));
  expect(ours).not.toContain("Only in the schema.");
  expect(ours).not.toContain(kubeconfig.clusters[0].cluster.server);
  expect(ours).not.toContain(lab.project);
  expect((await lab.get(CRD)).spec.versions[0].schema).toEqual(schema);
  await lab.expectNoChanges();
});

test("a preview names the version that comes, and an object moves to it without being replaced", async () => {
  const before = await uids();
  use(twoVersions);
  const { output } = await succeed(lab.pulumi("preview", "--diff"));
  expect(output).toMatch(/~ pulumi-nodejs.*\(update\)[^]*widgets.example.com[^]*\+ v2: "served"/);
  expect(output).not.toMatch(/replace|Only in the schema/);
  await up();
  expect(await uids()).toEqual(before);
  await lab.expectNoChanges();
});

test("a preview names the version that goes", async () => {
  use([widgets(), widget()]);
  expect((await succeed(lab.pulumi("preview", "--diff"))).output).toMatch(/- v2: "served"/);
  use(twoVersions);
});

test.each([
  ["a schema", [{ op: "replace", path: "/spec/versions/0/schema/openAPIV3Schema/description", value: "Edited." }]],
  ["a field that was never declared", [{ op: "add", path: "/spec/names/shortNames", value: ["wd"] }]],
  ["an annotation", [{ op: "remove", path: "/metadata/annotations/pulumi-kubeflow~1component" }]],
])("a refresh sees a change to %s, and up undoes it", async (_, patch) => {
  const { spec, metadata } = await lab.get(CRD);
  await lab.kubectl(["patch", ...CRD.split(" "), "--type=json", "-p", JSON.stringify(patch)]);
  await expect(lab.expectNoChanges()).rejects.toThrow(/widgets.example.com/);
  await lab.up(undefined, "--refresh");
  const live = await lab.get(CRD);
  expect(live.spec).toEqual(spec);
  expect(live.metadata.annotations).toEqual(metadata.annotations);
});

test("a label that somebody else adds is not drift", async () => {
  await lab.kubectl(`label ${CRD} theirs=yes`);
  await lab.expectNoChanges();
});

test("a refresh sees a deletion, and up creates the CRD and its objects again", async () => {
  await lab.kubectl(`delete ${CRD}`);
  await lab.up(undefined, "--refresh");
  expect(await uids()).toHaveLength(2);
});

const keep = "({ props, opts }) => ({ props, opts })";
test.each([
  ["crdState", { crdState: "native" }, {}],
  ["gates: false", { gates: false }, {}],
  ["its own transforms", {}, { options: `transforms: [${keep}]` }],
  ["its own transformations", {}, { options: `transformations: [${keep}]` }],
  ["the stack's transforms", {}, { before: `pulumi.runtime.registerResourceTransform(${keep});` }],
])("with %s a CRD becomes native, and without it a hash again, and nothing is deleted", async (_, args, program) => {
  const [before, deletes] = [await uids(), lab.writes(["delete"])];
  use(twoVersions, args, program);
  await up();
  expect(recorded().map(({ type }) => type)).toEqual([NATIVE]);
  use(twoVersions);
  await up();
  expect(recorded().map(({ type }) => type)).toEqual([HASHED]);
  expect(await uids()).toEqual(before);
  expect(lab.writes(["delete"])).toEqual(deletes);
  expect(Object.keys((await lab.get(CRD)).metadata.annotations).join()).not.toContain("pulumi.com/");
});

test("a CRD that has users' objects is not deleted", async () => {
  await lab.apply(object("example.com/v1", "Widget", "theirs"));
  use([object("v1", "ConfigMap", "default/stays")]);
  expect((await lab.tryUp()).output).toMatch(/would delete CustomResourceDefinition\/widgets.example.com.*theirs/);
  await lab.kubectl("delete widget theirs");
});

test("an adopted CRD keeps its UID, and loses what only the earlier install declared", async () => {
  const clientConfig = { service: { namespace: "gone", name: "gone" } };
  const conversion = { strategy: "Webhook", webhook: { clientConfig, conversionReviewVersions: ["v1"] } };
  const names = { kind: "Gadget", plural: "gadgets", shortNames: ["gd"] };
  await lab.kubectl("apply -f -", definition("Gadget", { names, conversion }));
  const caBundle = kubeconfig.clusters[0].cluster["certificate-authority-data"];
  const injected = JSON.stringify({ spec: { conversion: { webhook: { clientConfig: { caBundle } } } } });
  await lab.kubectl(["patch", "crd/gadgets.example.com", "--field-manager=injector", "--type=merge", "-p", injected]);
  const { uid } = (await lab.get("crd gadgets.example.com")).metadata;
  use([...twoVersions, definition("Gadget")], { adopt: true });
  await up();
  const { metadata, spec } = await lab.get("crd gadgets.example.com");
  expect(metadata.uid).toBe(uid);
  expect(spec.conversion).toEqual({ strategy: "None" });
  expect(spec.names.shortNames).toBeUndefined();
  expect(lab.failedWrites()).toEqual([]);
});

test("a CRD whose names are taken fails the run at once, and stays on record", async () => {
  const names = { kind: "Rival", plural: "rivals", singular: "widget" };
  use([...twoVersions, definition("Gadget"), definition("Rival", { names })], { protectData: false });
  expect((await lab.tryUp()).output).toMatch(/rivals.example.com is not served: its names are taken/);
  expect(resources().find(({ urn }) => urn.endsWith("/rivals.example.com")).initErrors).toHaveLength(1);
  use([...twoVersions, definition("Gadget")], { protectData: false });
  await up();
  expect(await lab.get("crd rivals.example.com")).toBe(null);
});

test("a destroy needs no cache, works from a moved project, and leaves a CRD that somebody made anew", async () => {
  await lab.kubectl("delete crd gadgets.example.com");
  await lab.apply(definition("Gadget"));
  rmSync(lab.env.KUBEFLOW_CACHE!, { recursive: true, force: true });
  const moved = join(lab.folder, "moved");
  renameSync(lab.project, moved);
  try {
    await succeed(lab.inside(["pulumi", "destroy", "--yes", "--stack=test"], { cwd: moved }));
  } finally {
    renameSync(moved, lab.project);
  }
  expect((await lab.list("crds")).map(({ metadata }) => metadata.name)).toEqual(["gadgets.example.com"]);
  expect(resources()).toEqual([]);
});

test("with renderYamlToDirectory a CRD is written to the folder, and asking for a hash is refused", async () => {
  const provider = { kubeconfig: "", renderYamlToDirectory: "rendered" };
  use([widgets()], { crdState: "hash", protectData: false }, { provider });
  expect((await lab.tryUp()).output).toContain('crdState: "hash" applies CRDs to a cluster');
  use([widgets()], { protectData: false }, { provider });
  await lab.up();
  expect(readdirSync(join(lab.project, "rendered/0-crd"))).toHaveLength(1);
  expect(await lab.get(CRD)).toBe(null);
});
