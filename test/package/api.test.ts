import { join } from "node:path";
import { expect, test } from "vitest";
import { kubeflowSchema } from "../../src/components/kubeflow/settings";
import { ROOT } from "../../stacks/local/shell";
import { compile } from "../support/compile";
import { apiReport, exported, jsonSchema, reference, settings } from "./api";
import { pluginSchema } from "./plugin-schema";

test("the API report is the checked-in one", () => expect(apiReport()).toMatchFileSnapshot("../golden/api.txt"));
test("the reference is up to date", () => expect(reference()).toMatchFileSnapshot("../../docs/reference/api.md"));
test("the JSON Schema is up to date", () =>
  expect(`${JSON.stringify(jsonSchema(), null, 1)}\n`).toMatchFileSnapshot("../../docs/config.schema.json"));
test("the schema for other languages is up to date", () =>
  expect(`${JSON.stringify(pluginSchema(), null, 1)}\n`).toMatchFileSnapshot("../../src/plugin/schema.json"));

test("an editor shows a description for every setting, and a default or an example for every value", () => {
  const all = settings();
  expect(all.length).toBeGreaterThan(200);
  expect(all.filter(({ description }) => !description).map(({ path }) => path)).toEqual([]);
  // A group of settings, a prerequisite and a list of choices show what they take by their type.
  const values = all.filter(
    ({ path, type }) => !/Settings|Args|Target|Prerequisite|^"/.test(type) && !path.startsWith("ComponentsArgs"),
  );
  expect(values.filter((each) => !each.default && !each.example).map(({ path }) => path)).toEqual([]);
});

test("the types and the checks know the same keys, at every depth", () => {
  const STRANGER = "z".repeat(40);
  let maps = 0;
  const compare = (schema, wrap) => {
    for (const option of schema.anyOf ?? []) compare(option, wrap);
    if (schema.items) compare(schema.items, (value) => wrap([value]));
    if (schema.additionalProperties) compare(schema.additionalProperties, (value) => wrap({ a: value }));
    if (!schema.properties) return;
    // Which of several forms is meant shows in its required keys.
    const required = Object.fromEntries((schema.required ?? []).map((key) => [key, 1]));
    const { message } = kubeflowSchema
      .safeParse(wrap({ ...required, [STRANGER]: 1 }))
      .error!.issues.find((issue) => issue.code === "unrecognized_keys" && issue.keys.includes(STRANGER))!;
    const valid = /Valid: (.*)\.$/
      .exec(message)![1]
      .split(", ")
      .filter((key) => key !== "transform");
    expect(valid.sort()).toEqual(Object.keys(schema.properties).sort());
    maps++;
    for (const [key, child] of Object.entries(schema.properties))
      compare(child, (value) => wrap({ ...required, [key]: value }));
  };
  compare(jsonSchema(), (value) => value);
  expect(maps).toBeGreaterThan(40);
});

const PREREQUISITES = `
import * as kf from "pulumi-kubeflow";
const istio = new kf.Istio("istio");
const certManager = new kf.CertManager("certs");
const gateway = new kf.Gateway("gateway", { istio });
const untyped: kf.Prerequisite = certManager;
new kf.Katib("a", { certManager: kf.CertManager.existing(), gateway: gateway.provides });
new kf.Katib("b", { certManager: untyped, gateway: new kf.Kubeflow("all") });
// @ts-expect-error
new kf.Gateway("c", { istio: certManager });
// @ts-expect-error
new kf.Katib("d", { certManager, gateway: istio.provides });
// @ts-expect-error
new kf.Trainer("e", { jobset: kf.KubeRay.existing() });
// @ts-expect-error
new kf.Kubeflow("g", { gateway: { hostnam: "a" } });
// @ts-expect-error
new kf.Kubeflow("f", { components: { katib: { databaseSise: "1Gi" } } });
`;

test("a wrong prerequisite does not compile", () => compile({ "prerequisites.ts": PREREQUISITES }));

test("the published declarations have the types that the source has", async () => {
  const names = exported.filter(({ name }) => /Settings$|^(Common|Kubeflow)Args$/.test(name)).map(({ name }) => name);
  const lines = names.map(
    (name) => `export const both${name} = (a: kf.${name}, b: source.${name}): [source.${name}, kf.${name}] => [a, b];`,
  );
  expect(names.length).toBeGreaterThan(30);
  const imports = `import * as kf from "pulumi-kubeflow"; import * as source from ${JSON.stringify(join(ROOT, "dist"))};`;
  await compile({ "same.ts": [imports, ...lines].join("\n") }, { skipLibCheck: true, esModuleInterop: true });
});
