// CRDs that the state holds as hashes.
import { cpSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { ROOT } from "../../../stacks/local/shell";
import { startingPoint } from "../../rig/world";
import { definition, object } from "../../support/objects";
import { succeed, writeFiles } from "../../support/run";
import { lab } from "./runs";

const HASHED = "pulumi-nodejs:dynamic/kubeflow:CustomResourceDefinition";
const NATIVE = "kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition";
/** Each is in an Overlay of its own, so that one run can try something else on each. */
const KINDS = ["Widget", "Gadget", "Gizmo", "Sprocket"];
const KEEP = "({ props, opts }) => ({ props, opts })";

const schema = { openAPIV3Schema: { type: "object", description: "Only in the schema." } };
const version = (name, storage = false) => ({ name, served: true, storage, schema });
const crdOf = (kind, spec = {}) => definition(kind, { scope: "Cluster", versions: [version("v1", true)], ...spec });
const nameOf = (kind) => crdOf(kind).metadata.name;
const firstOf = (kind, at = "v1") => object(`example.com/${at}`, kind, "first");
const eachKind = (valueOf) => Object.fromEntries(KINDS.map((kind) => [kind, valueOf(kind)]));
const kubeconfig = () => JSON.parse(readFileSync(join(lab.project, "kubeconfig.json"), "utf8"));

/** Writes a program with an Overlay for each key. Its value has the arguments, and `options` as source. */
function use(overlays, { provider = {}, before = "" } = {}) {
  const settings = JSON.stringify({ kubeconfig: JSON.stringify(kubeconfig()), ...provider });
  const lines = Object.entries<any>(overlays).map(([kind, { options = "", ...given }]) => {
    const args = JSON.stringify({ objects: [crdOf(kind), firstOf(kind)], timeoutSeconds: 20, ...given });
    return `new kf.Overlay("${kind.toLowerCase()}", ${args}, { provider, ${options} });`;
  });
  writeFiles(lab.project, {
    "index.js": `const kf = require("pulumi-kubeflow"), pulumi = require("@pulumi/pulumi"); ${before}
      const provider = new (require("@pulumi/kubernetes/provider").Provider)("cluster", ${settings});
      ${lines.join("\n")}`,
  });
}
const useAll = (changes = {}, program = {}) => use({ ...eachKind(() => ({})), ...changes }, program);

const previewAndUp = () => succeed(lab.pulumi("up", "--yes"));
const resources = () => JSON.parse(readFileSync(lab.stateFile, "utf8")).checkpoint.latest.resources ?? [];
const recordsOf = (kind) => resources().filter(({ urn }) => urn.endsWith(`/${nameOf(kind)}`));
const uids = async () => (await lab.list(["crds", ...KINDS].join())).map(({ metadata }) => metadata.uid);

/** The library is a copy inside the project, as npm leaves it. */
const project = startingPoint(async () => {
  await lab.from();
  const file = parse(
    (await succeed(lab.inside(["kubectl", "config", "view", "--raw", "--flatten", "--minify"]))).stdout,
  );
  // The provider gives the context's namespace to any object whose CRD it has not seen.
  file.contexts[0].context.namespace = "kube-public";
  writeFiles(lab.project, { "kubeconfig.json": file });
  lab.env.KUBEFLOW_CACHE = join(lab.folder, "cache");
  const packages = join(lab.project, "node_modules");
  unlinkSync(packages);
  mkdirSync(packages);
  for (const name of readdirSync(join(ROOT, "node_modules")))
    symlinkSync(join(ROOT, "node_modules", name), join(packages, name));
  for (const path of ["dist", "package.json"])
    cpSync(join(ROOT, path), join(packages, "pulumi-kubeflow", path), { recursive: true });
});

const installed = startingPoint(async () => {
  await lab.from(project);
  useAll();
  await lab.up();
  return uids();
});

test("the state holds a CRD's name, versions and hash, and no schema or credential", async () => {
  expect(await lab.from(installed)).toHaveLength(2 * KINDS.length);
  expect(lab.failedWrites()).toEqual([]);
  const [{ type, inputs }] = recordsOf("Widget");
  expect(type).toBe(HASHED);
  expect(inputs).toMatchObject({ metadata: { name: "widgets.example.com" }, versions: { v1: "served, storage" } });
  expect(inputs.hash).toMatch(/^[0-9a-f]{64}$/);
  const ours = JSON.stringify(resources().filter(({ urn }) => urn.includes("pulumi-nodejs")));
  expect(ours).not.toContain("Only in the schema.");
  expect(ours).not.toContain(kubeconfig().clusters[0].cluster.server);
  expect(ours).not.toContain(lab.project);
  expect((await lab.get("crd widgets.example.com")).spec.versions[0].schema).toEqual(schema);
});

test("a label that somebody else adds is not drift", async () => {
  await lab.from(installed);
  await lab.kubectl("label crd widgets.example.com theirs=yes");
  await lab.expectNoChanges();
});

test("a preview names the version that comes or goes, and an object moves to it without being replaced", async () => {
  const before = await lab.from(installed);
  const versions = [version("v1", true), version("v2")];
  useAll({ Widget: { objects: [crdOf("Widget", { versions }), firstOf("Widget", "v2")] } });
  const { output } = await succeed(lab.pulumi("preview", "--diff"));
  expect(output).toMatch(/~ pulumi-nodejs.*\(update\)[^]*widgets.example.com[^]*\+ v2: "served"/);
  expect(output).not.toMatch(/replace|Only in the schema/);
  await lab.up();
  expect(await uids()).toEqual(before);
  await lab.expectNoChanges();
  useAll();
  expect((await succeed(lab.pulumi("preview", "--diff"))).output).toMatch(/- v2: "served"/);
});

test("a refresh sees an edited schema, an added field, a lost annotation and a deletion, and up undoes them", async () => {
  await lab.from(installed);
  const declared = async () => (await lab.list("crds")).map(({ spec, metadata }) => [spec, metadata.annotations]);
  const before = await declared();
  const edits = {
    Widget: { op: "replace", path: "/spec/versions/0/schema/openAPIV3Schema/description", value: "Edited." },
    Gadget: { op: "add", path: "/spec/names/shortNames", value: ["gd"] },
    Gizmo: { op: "remove", path: "/metadata/annotations/pulumi-kubeflow~1component" },
  };
  for (const [kind, edit] of Object.entries(edits))
    await lab.kubectl(["patch", "crd", nameOf(kind), "--type=json", "-p", JSON.stringify([edit])]);
  await lab.kubectl(`delete crd ${nameOf("Sprocket")}`);
  const drift = await lab.expectNoChanges().catch(String);
  for (const kind of Object.keys(edits)) expect(drift).toContain(nameOf(kind));
  await lab.up(undefined, "--refresh");
  expect(await declared()).toEqual(before);
  expect(await uids()).toHaveLength(2 * KINDS.length);
});

test.each([
  [
    "crdState, gates: false, or its own transforms or transformations",
    {
      Widget: { crdState: "native" },
      Gadget: { gates: false },
      Gizmo: { options: `transforms: [${KEEP}]` },
      Sprocket: { options: `transformations: [${KEEP}]` },
    },
    {},
  ],
  ["the stack's transforms", {}, { before: `pulumi.runtime.registerResourceTransform(${KEEP});` }],
])("with %s a CRD becomes native, and without them a hash again, and nothing is deleted", async (_, ways, program) => {
  const before = await lab.from(installed);
  const types = () => eachKind((kind) => recordsOf(kind).map(({ type }) => type));
  useAll(ways, program);
  await previewAndUp();
  expect(types()).toEqual(eachKind(() => [NATIVE]));
  useAll();
  await previewAndUp();
  expect(types()).toEqual(eachKind(() => [HASHED]));
  expect(await uids()).toEqual(before);
  expect(lab.writes(["delete"])).toEqual([]);
  const annotations = (await lab.list("crds")).flatMap(({ metadata }) => Object.keys(metadata.annotations));
  expect(annotations.join()).not.toContain("pulumi.com/");
});

test("an adopted CRD keeps its UID, and loses what only the earlier install declared", async () => {
  await lab.from(project);
  const clientConfig = { service: { namespace: "gone", name: "gone" } };
  const conversion = { strategy: "Webhook", webhook: { clientConfig, conversionReviewVersions: ["v1"] } };
  const names = { kind: "Gadget", plural: "gadgets", shortNames: ["gd"] };
  await lab.kubectl("apply -f -", definition("Gadget", { names, conversion }));
  const caBundle = kubeconfig().clusters[0].cluster["certificate-authority-data"];
  const injected = JSON.stringify({ spec: { conversion: { webhook: { clientConfig: { caBundle } } } } });
  await lab.kubectl(["patch", "crd/gadgets.example.com", "--field-manager=injector", "--type=merge", "-p", injected]);
  const { uid } = (await lab.get("crd gadgets.example.com")).metadata;
  use({ Gadget: { objects: [definition("Gadget")], adopt: true }, Widget: { adopt: true } });
  await previewAndUp();
  const { metadata, spec } = await lab.get("crd gadgets.example.com");
  expect(metadata.uid).toBe(uid);
  expect(spec.conversion).toEqual({ strategy: "None" });
  expect(spec.names.shortNames).toBeUndefined();
  expect(lab.failedWrites()).toEqual([]);
});

test("a CRD whose names are taken fails the run at once, and stays on record", async () => {
  await lab.from(installed);
  const names = { kind: "Rival", plural: "rivals", singular: "widget" };
  useAll({ Rival: { objects: [definition("Rival", { names })], protectData: false } });
  expect((await lab.tryUp()).output).toMatch(/rivals.example.com is not served: its names are taken/);
  expect(recordsOf("Rival")[0].initErrors).toHaveLength(1);
  useAll();
  await lab.up();
  expect(await lab.get("crd rivals.example.com")).toBe(null);
});

test("a destroy needs no cache, works from a moved project, and leaves a CRD that somebody made anew", async () => {
  await lab.from(project);
  use({ Widget: { protectData: false }, Gadget: { objects: [definition("Gadget")], protectData: false } });
  await lab.up();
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
  await lab.from(project);
  const provider = { kubeconfig: "", renderYamlToDirectory: "rendered" };
  const args = { objects: [crdOf("Widget")], protectData: false };
  use({ Widget: { ...args, crdState: "hash" } }, { provider });
  expect((await lab.tryUp()).output).toContain('crdState: "hash" applies CRDs to a cluster');
  use({ Widget: args }, { provider });
  await lab.up();
  expect(readdirSync(join(lab.project, "rendered/0-crd"))).toHaveLength(1);
  expect(await lab.get("crd widgets.example.com")).toBe(null);
});
