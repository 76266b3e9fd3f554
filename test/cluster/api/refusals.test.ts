// Mistakes and missing rights that end a run before its first write.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { access, core, namespace } from "../../support/objects";
import { writeFiles } from "../../support/run";
import { lab, refusal, stackOf } from "./runs";

beforeEach(() => lab.from());

test("a setting beside `config:`, which Pulumi would ignore, is refused", async () => {
  lab.configure({ preset: "trainer" });
  const file = JSON.parse(readFileSync(join(lab.project, "Pulumi.test.yaml"), "utf8"));
  writeFiles(lab.project, { "Pulumi.test.yaml": { ...file, "kubeflow:gateway": { hostname: "a.example.com" } } });
  expect(await refusal()).toContain("kubeflow:gateway: Pulumi ignores a key that is beside `config:`");
});

test("the API server judges what a user wrote before the first write", async () => {
  const claim = core("PersistentVolumeClaim", "odd", { spec: { resources: { requests: { storage: "1Gi" } } } });
  expect(await refusal(stackOf([namespace("first"), claim]))).toMatch(
    /overlays.own.objects\[1\]: the API server would refuse .*spec.accessModes: Required value/,
  );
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
  // The audit log does not hold this user's writes.
  const versions = async () => (await lab.list("configmaps one two")).map(({ metadata }) => metadata.resourceVersion);
  const before = await versions();
  expect(await refusal(stackOf(maps.slice(1), blind))).toMatch(/would delete ConfigMap\/default\/one[^]*forbidden/);
  expect(await refusal(stackOf(maps, { ...blind, adopt: true }))).toContain("would adopt objects");
  expect(before).toHaveLength(2);
  expect(await versions()).toEqual(before);
});
