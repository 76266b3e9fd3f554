import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { ownObjects } from "../../src/blueprint/blueprint";
import { PRESETS } from "../../src/blueprint/spec";
import { SPECS } from "../../src/components";
import { readConfigFile } from "../../src/config/file";
import { footprintOf } from "../../src/report/footprint";
import { faultsOf } from "../../src/validate/faults";
import { ROOT } from "../../stacks/local/shell";
import { compile } from "../support/compile";
import { blocksOf, CLOUDS, PAGES, textOf } from "../support/manual";
import { blueprintOf } from "../support/platform";
import { command, fileOf, run, succeed } from "../support/run";
import { HAS_UPSTREAM, RELEASE } from "../support/upstream";

const proseOf = (page) => textOf(page).replace(/^ *```[^]*?^ *```/gm, "");

/** As GitHub makes them from headings. */
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.+)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

const linksOf = (page) =>
  [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].map(([, path, anchor]) => ({
    target: path ? join(dirname(page), path) : page,
    anchor,
  }));

test.each([...PAGES, "CHANGELOG.md"])("every link of %s leads to a file and a heading", (page) => {
  const broken = linksOf(page).filter(
    ({ target, anchor }) => !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor)),
  );
  expect(broken).toEqual([]);
});

test("the README links every page, and the source names only pages that exist", async () => {
  const linked = linksOf("README.md").map(({ target }) => target);
  expect(PAGES.filter((page) => !["README.md", ...linked].includes(page))).toEqual([]);
  const { stdout } = await run(["grep", "-rhoE", "docs/[a-zA-Z/-]+\\.md", "src", "stacks"], { cwd: ROOT });
  expect(
    stdout
      .trim()
      .split("\n")
      .filter((page) => !PAGES.includes(page)),
  ).toEqual([]);
});

test("no page names a commit", () => {
  expect(PAGES.filter((page) => /\b(?=\d*[a-f])(?=[a-f]*\d)[\da-f]{7,40}\b/.test(proseOf(page)))).toEqual([]);
});

// The programs for clouds need their SDKs, so `full/clouds` checks those. The generated reference shows only types.
test("every TypeScript program compiles", async () => {
  const programs = PAGES.filter((page) => ![...CLOUDS, "docs/reference/api.md"].includes(page)).flatMap((page) =>
    blocksOf(page, "ts"),
  );
  expect(programs.length).toBeGreaterThan(2);
  await compile(Object.fromEntries(programs.map((text, at) => [`example-${at}.ts`, text])));
});

test("the page on `verify` has every step", () => {
  const steps = SPECS.flatMap(({ verify = [] }) => verify).map(({ name }) => name);
  expect(steps.filter((name) => !textOf("docs/reference/verify.md").includes(`\`${name}\``))).toEqual([]);
});

describe.skipIf(!HAS_UPSTREAM)("on upstream's manifests", () => {
  const configs = [
    ...PAGES.flatMap((page) => blocksOf(page, "yaml").map((text, at) => [`${page}, config ${at + 1},`, text])),
    ...readdirSync(join(ROOT, "stacks"))
      .filter((file) => file.endsWith(".yaml"))
      .map((file) => [file, textOf(`stacks/${file}`)]),
  ];

  test.each(configs)("%s renders with no fault", (_, text) => {
    // An example's lock is one that the reader has made.
    const { lock: _lock, ...args }: any = readConfigFile(fileOf(text));
    expect(faultsOf(blueprintOf({ allowUnsafe: [], crdDescriptions: false, ...args }))).toEqual([]);
  });

  test("the firewall's ports are those that every component's webhooks use", async () => {
    const components = { kueue: true, kuberay: true, trainingOperator: true, modelRegistry: true };
    const { stdout } = await succeed(
      command(["plan", "--ports", "--json", "--config", fileOf({ ...RELEASE, components })]),
    );
    const ports = JSON.parse(stdout).map(({ port }) => port);
    expect(textOf("docs/guides/troubleshooting.md").replace(/\s+/g, " ")).toContain(
      `ports ${ports.slice(0, -1).join(", ")} and ${ports.at(-1)}.`,
    );
  });

  test.each(PRESETS)("the sizing of %s is its footprint", (preset) => {
    const blueprint = blueprintOf({ preset });
    const { cpu, memory, storage } = footprintOf(blueprint).total;
    const cells = [
      ownObjects(blueprint).length,
      cpu.toFixed(1),
      `${(memory / 2 ** 30).toFixed(1)}Gi`,
      `${storage / 2 ** 30}Gi`,
    ];
    expect(textOf("docs/reference/supported.md").replace(/ +/g, " ")).toContain(
      `| \`${preset}\` | ${cells.join(" | ")} |`,
    );
  });
});
