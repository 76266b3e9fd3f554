import { beforeAll, expect, test } from "vitest";
import { lab, onPlatform } from "./platform";

beforeAll(onPlatform);

test("a further up, with a refresh, changes nothing", async () => {
  const since = lab.mark();
  await lab.up(undefined, "--refresh", "--expect-no-changes");
  expect(since.writes()).toEqual([]);
});

test("no controller has taken a field from the library, so every object could be applied again", async () => {
  const { items } = JSON.parse((await lab.command("render", "--json")).stdout);
  // Only Pulumi knows what a placeholder stands for.
  const known = items.filter((item) => item.kind !== "Secret" && !JSON.stringify(item).includes("((kubeflow:"));
  const { stderr } = await lab.tryKubectl(
    "apply --server-side --dry-run=server --field-manager=pulumi-kubeflow -f -",
    known,
  );
  expect(known.length).toBeGreaterThan(600);
  expect(stderr.split("\n").filter((line) => line && !line.startsWith("Warning:"))).toEqual([]);
});
