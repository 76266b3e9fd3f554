// What protectData keeps, and the ways to let it go.
import { beforeEach, expect, test } from "vitest";
import { startingPoint } from "../../rig/world";
import { core, definition, deployment, namespace, widget } from "../../support/objects";
import { succeed } from "../../support/run";
import { claim, lab, refusal, stackOf } from "./runs";

const [home, crd, going, staying] = [namespace("a"), definition(), claim("a/data"), claim("stays")];

const inUse = startingPoint(async () => {
  await lab.from();
  await lab.up(stackOf([home, crd, going, staying]));
  const metadata = { annotations: { "pulumi-kubeflow/owner": "other/stack/ml" } };
  await lab.apply([core("Secret", "a/theirs", { metadata }), deployment("a/theirs"), widget("default/theirs")]);
});
beforeEach(() => lab.from(inUse));

test("protectData stops a destroy before its first delete", async () =>
  expect(await refusal(undefined, "destroy", "--yes", "--skip-preview")).toMatch(/cannot be deleted[^]*protected/));

test("protectData stops a program that has lost the component", async () => {
  lab.useProgram("");
  expect(await refusal()).toMatch(/protectData" cannot be deleted/);
});

test.each([
  ["the gates on", {}, {}],
  ["the gates off", { gates: false }, {}],
  ["KUBEFLOW_SKIP_WAITS", {}, { KUBEFLOW_SKIP_WAITS: "1" }],
])("with %s, a namespace and a CRD stay while they hold what is not this stack's", async (_, settings, env) => {
  Object.assign(lab.env, env);
  const output = await refusal(stackOf([staying], settings));
  expect(output).toContain("Namespace/a, and with it Secret/a/theirs, Deployment/a/theirs.");
  expect(output).toContain("CustomResourceDefinition/widgets.example.com, and with it Widget/default/theirs.");
});

test("allowDelete lets a claim, its namespace and a CRD with an instance go in one run, and nothing else", async () => {
  const allowDelete = /`allowDelete: \[(.*)\]`/.exec(await refusal(stackOf([staying])))![1].split(", ");
  expect(allowDelete).toHaveLength(3);
  expect(await refusal(stackOf([], { allowDelete }))).toContain("would delete PersistentVolumeClaim/default/stays");
  await lab.up(stackOf([staying], { allowDelete }));
  expect([await lab.get("namespace a"), await lab.get("crd widgets.example.com")]).toEqual([null, null]);
  await lab.expectNoChanges();
  await lab.up(stackOf([staying]));
  const { resources } = JSON.parse((await succeed(lab.pulumi("stack", "export"))).stdout).deployment;
  expect(resources.filter(({ protect }) => protect).map(({ urn }) => urn.split("/").at(-1))).toEqual([
    "stays",
    "protectData",
  ]);
});

test("the run that turns protectData off names what a destroy would wait for, and then a CRD in use can go", async () => {
  const off = { protectData: false };
  await lab.apply(widget("default/held", { metadata: { finalizers: ["example.com/cleanup"] } }));
  const { output } = await lab.up(stackOf([home, crd, going, staying], off));
  expect(output).toContain("the finalizers of Widget/default/held.");
  await lab.kubectl(["patch", "widget", "held", "--type=merge", "-p", '{"metadata":{"finalizers":null}}']);
  await lab.up(stackOf([home, going, staying], off));
  expect(await lab.get("crd widgets.example.com")).toBeNull();
  expect(lab.failedWrites()).toEqual([]);
});
