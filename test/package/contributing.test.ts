import { cpSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CATALOG } from "../../src/components";
import { ROOT } from "../../stacks/local/shell";
import { fileOf, folderOf, run, succeed, writeFiles } from "../support/run";
import { only } from "../support/upstream";

const read = (path) => readFileSync(join(ROOT, path), "utf8");

test("a component that is added as the manual says is typed, checked, rendered and exported", async () => {
  const blocks = [
    ...read("docs/how-it-works/contributing.md").matchAll(/`(src\/components\/sample\/\S+)`\n\n +```ts\n([^]*?)```/g),
  ];
  expect(blocks).toHaveLength(3);
  const copy = folderOf();
  for (const path of ["src", "package.json", "tsconfig.json"])
    cpSync(join(ROOT, path), join(copy, path), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));
  writeFiles(copy, {
    ...Object.fromEntries(blocks.map(([, path, code]) => [path, code])),
    "src/components/index.ts": `import { sample } from "./sample/spec";\n${read("src/components/index.ts").replace("\n};", "\n  sample,\n};")}`,
    "src/components/resources.ts": `${read("src/components/resources.ts")}export * from "./sample/resource";\n`,
    "src/use.ts": `import * as kf from ".";
      export const made = (): kf.Sample | undefined => new kf.Kubeflow("a", { components: { sample: { greeting: "a" } } }).components.sample;`,
  });
  await succeed(run([join(ROOT, "node_modules/.bin/tsc"), "--project", copy]));

  const render = (sample) =>
    run([
      process.execPath,
      join(copy, "dist/cli/main.js"),
      "render",
      "--json",
      "--config",
      fileOf({ preset: "trainer", components: only({ sample }) }),
    ]);
  const { items } = JSON.parse((await succeed(render({ greeting: "hi" }))).stdout);
  expect(items).toMatchObject([{ kind: "Namespace" }, { kind: "ConfigMap", data: { greeting: "hi" } }]);
  expect((await render({ greting: "hi" })).stderr).toContain(
    'components.sample.greting: unknown key. Did you mean "greeting"?',
  );
});

test("the code of the core has no component's id or class as a string or a property", () => {
  // These are also Kubernetes' or Istio's words.
  const ordinary = ["apps", "gateway", "namespaces", "volumes"];
  const names = CATALOG.specs
    .filter(({ id }) => !ordinary.includes(id))
    .flatMap(({ id, className }) => [id, className]);
  const mention = new RegExp(`["'.](${names.join("|")})\\b(?![.-])`);
  const core = readdirSync(join(ROOT, "src"), { recursive: true, encoding: "utf8" }).filter((path) =>
    /^(?!components|plugin|cli|index).*\.ts$/.test(path),
  );
  expect(core.length).toBeGreaterThan(100);
  // Comments are left out, and so are a preset and a label's value that happen to be spelt like a component.
  const code = (path) => read(`src/${path}`).replace(/\/\*[^]*?\*\/|^ *\/\/.*|.*(PRESETS =|tlsMode).*/gm, "");
  expect(core.filter((path) => mention.test(code(path)))).toEqual([]);
});
