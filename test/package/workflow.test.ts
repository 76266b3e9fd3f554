import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../../stacks/local/shell";
import { needActionlint } from "../rig/programs";
import { run, succeed } from "../support/run";
import { HAS_UPSTREAM } from "../support/upstream";

// With neither a mirror nor GitHub there may be no way to get actionlint.
test
  .skipIf(!HAS_UPSTREAM)
  .each(["docs/guides/preview-workflow.yml", ".github/workflows/real-images.yml", ".github/workflows/upstream.yml"])(
  "%s passes actionlint",
  async (file) => {
    await needActionlint();
    expect(await run(["actionlint", join(ROOT, file)])).toMatchObject({ status: 0, output: "" });
  },
);

test("the package passes publint", async () => {
  expect(await run(["npx", "publint", "--strict", "--level=warning", "--pack=npm"], { cwd: ROOT })).toMatchObject({
    status: 0,
  });
});

test("the package holds every program that the library puts into pods", async () => {
  const { stdout } = await succeed(run(["npm", "pack", "--dry-run", "--json", "--ignore-scripts"], { cwd: ROOT }));
  const packed = JSON.parse(stdout)[0].files.map(({ path }) => path);
  const programs = (await succeed(run(["git", "ls-files", "src/**/runtime/*"], { cwd: ROOT }))).stdout
    .trim()
    .split("\n");
  expect(programs).toContain("src/components/oauth2-proxy/runtime/credentials.lua");
  expect(packed.filter((path) => path.startsWith("src/")).sort()).toEqual(programs.sort());
});
