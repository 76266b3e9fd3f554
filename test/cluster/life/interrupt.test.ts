import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { eventually } from "../../rig/lab";
import { labIn } from "../../rig/world";
import { descendantsOf, succeed } from "../../support/run";
import { only } from "../../support/upstream";

const lab = labIn("life");
const stack = {
  components: only({ istio: true, gateway: true, dex: true }),
  protectData: false,
  crdDescriptions: false,
};

test.each([
  ["SIGINT", "with checkpoints"],
  ["SIGKILL", "with checkpoints"],
  ["SIGKILL", "without checkpoints"],
])(
  "up that gets %s at a random point, %s, is finished by the documented commands with no orphan",
  async (signal, mode) => {
    await lab.from();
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
