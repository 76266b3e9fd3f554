import { readdirSync, readFileSync, symlinkSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { kubeflowSchema } from "../../src/components/kubeflow/settings";
import { check } from "../../src/config/check";
import { readConfigFile } from "../../src/config/file";
import { ROOT } from "../../stacks/local/shell";
import { fileOf, folderOf, run, succeed } from "../support/run";
import { apiReport, jsonSchema, reference } from "./api";

test("the API report is the checked-in one", () => expect(apiReport()).toMatchFileSnapshot("../golden/api.txt"));
test("the reference is up to date", () => expect(reference()).toMatchFileSnapshot("../../docs/reference.md"));
test("the JSON Schema is up to date", () =>
  expect(`${JSON.stringify(jsonSchema(), null, 1)}\n`).toMatchFileSnapshot("../../docs/config.schema.json"));

test("the types and the checks know the same keys, at every depth", () => {
  const STRANGER = "z".repeat(40);
  let maps = 0;
  const compare = (schema, wrap) => {
    for (const option of schema.anyOf ?? []) compare(option, wrap);
    if (schema.items) compare(schema.items, (value) => wrap([value]));
    if (schema.additionalProperties) compare(schema.additionalProperties, (value) => wrap({ a: value }));
    if (!schema.properties) return;
    const { message } = kubeflowSchema
      .safeParse(wrap({ [STRANGER]: 1 }))
      .error!.issues.find((issue) => issue.message.includes(STRANGER))!;
    const valid = /Valid: (.*)\.$/
      .exec(message)![1]
      .split(", ")
      .filter((key) => key !== "transform");
    expect(valid.sort()).toEqual(Object.keys(schema.properties).sort());
    maps++;
    for (const [key, child] of Object.entries(schema.properties)) compare(child, (value) => wrap({ [key]: value }));
  };
  compare(jsonSchema(), (value) => value);
  expect(maps).toBeGreaterThan(40);
});

const pages = [
  "README.md",
  ...readdirSync(join(ROOT, "docs"))
    .filter((file) => file.endsWith(".md") && file !== "reference.md")
    .map((file) => `docs/${file}`),
];
const examples = (language) =>
  pages.flatMap((page) =>
    [...readFileSync(join(ROOT, page), "utf8").matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, "gm"))].map(
      ([, text]) => text,
    ),
  );

test("every TypeScript example in the docs compiles", async () => {
  const files = Object.fromEntries(examples("ts").map((text, at) => [`example-${at}.ts`, text]));
  const compilerOptions = { strict: true, module: "node16", noEmit: true, skipLibCheck: true, types: [] };
  const folder = folderOf({ ...files, "tsconfig.json": { compilerOptions } });
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(ROOT, join(folder, "node_modules/pulumi-kubeflow"));
  symlinkSync(join(ROOT, "node_modules/@pulumi"), join(folder, "node_modules/@pulumi"));
  expect(Object.keys(files).length).toBeGreaterThan(3);
  await succeed(run([join(ROOT, "node_modules/.bin/tsc"), "--project", folder]));
});

test("every YAML example in the docs, and every stack, is a valid configuration", () => {
  const stacks = readdirSync(join(ROOT, "stacks"))
    .filter((file) => file.endsWith(".yaml"))
    .map((file) => join(ROOT, "stacks", file));
  const files = [...examples("yaml").map(fileOf), ...stacks];
  expect(files.length).toBeGreaterThan(8);
  for (const file of files) check(kubeflowSchema, readConfigFile(file), readFileSync(file, "utf8"));
});
