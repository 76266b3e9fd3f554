import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../../stacks/local/shell";
import { needActionlint } from "../rig/programs";
import { run } from "../support/run";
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
