import { readFileSync } from "node:fs";
import { afterEach, expect, test } from "vitest";
import { eventually, Lab } from "../../rig/lab";
import { descendantsOf, folderOf, succeed } from "../../support/run";
import { only } from "../../support/upstream";

const stack = {
  components: only({ istio: true, gateway: true, dex: true }),
  protectData: false,
  crdDescriptions: false,
};
let lab: Lab;
afterEach(() => lab?.stop());

test.each([
  ["SIGINT", "with checkpoints"],
  ["SIGKILL", "with checkpoints"],
  ["SIGKILL", "without checkpoints"],
])(
  "up that gets %s at a random point, %s, is finished by the documented commands with no orphan",
  async (signal, mode) => {
    lab = await Lab.start([]);
    if (mode === "with checkpoints")
      lab.env = { ...lab.env, PULUMI_SKIP_CHECKPOINTS: undefined, PULUMI_PARALLEL: undefined };
    const empty = await lab.census();
    const point = Number(process.env.INTERRUPT_AT ?? 1 + Math.floor(Math.random() * 80));
    console.log(`Interrupting after ${point} writes. Set INTERRUPT_AT to repeat it.`);

    const first = lab.tryUp(stack);
    await eventually(`${point} writes`, () => lab.writes().length >= point);
    // The first is the wrapper that enters the sandbox, and the second is Pulumi.
    const [, pulumi, ...plugins] = descendantsOf(first.child.pid);
    for (const pid of signal === "SIGINT" ? [pulumi] : [pulumi, ...plugins]) process.kill(pid, signal);
    expect((await first).status).not.toBe(0);

    if (signal === "SIGKILL") {
      await succeed(lab.pulumi("cancel", "--yes"));
      await succeed(lab.pulumi("refresh", "--clear-pending-creates", "--yes", "--skip-preview"));
    }
    await lab.up();
    const { checkpoint } = JSON.parse(readFileSync(lab.stateFile, "utf8"));
    expect(checkpoint.latest.pending_operations ?? []).toEqual([]);
    expect(
      lab.failedWrites().filter((write) => !/context canceled|Timeout: request did not complete/.test(write)),
    ).toEqual([]);
    lab.env.PULUMI_SKIP_CHECKPOINTS = "true";
    await lab.destroy();
    expect(await lab.addedSince(empty)).toEqual([]);
  },
);

test("a second state with the same names is refused, and the first is left as it was", async () => {
  lab = await Lab.start([]);
  const first = { ...lab.env, PULUMI_SKIP_CHECKPOINTS: undefined };
  lab.env = first;
  await lab.up(stack);
  const written = lab.writes().length;
  lab.env = { ...first, PULUMI_BACKEND_URL: `file://${folderOf()}` };
  await succeed(lab.pulumi("stack", "init", "test"));
  for (const run of [() => lab.pulumi("preview"), () => lab.tryUp(), () => lab.tryUp()])
    expect(await run()).toMatchObject({ output: expect.stringContaining("belong to another Pulumi state") });
  expect(
    lab
      .writes()
      .slice(written)
      .filter(({ resource }) => !resource.endsWith("reviews")),
  ).toEqual([]);
  lab.env = first;
  await succeed(lab.pulumi("stack", "select", "test"));
  await lab.expectNoChanges();
});
