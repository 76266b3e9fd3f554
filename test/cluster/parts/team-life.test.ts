import { expect, test } from "vitest";
import { ALL_WRITES } from "../../rig/audit";
import { eventually } from "../../rig/lab";
import { step } from "../../rig/world";
import { email } from "../../support/curl";
import { succeed } from "../../support/run";
import { expectMembers, fillVolume, installed, lab, runningIn, stackOf, submit, volumeOf } from "./teams";

/** The preview at the end must also find no change in a team's contributors and labels. */
const ads = { contributors: [{ email: email("cy"), role: "view" }], labels: { "example.com/cost-center": "4711" } };
const allowDelete = ["Profile/audio"];

test("a team is made and removed, and the team beside it stays as it was", async () => {
  await lab.from(installed);
  // Should this test fail halfway, the new team would be left, and every other test's `up` would be refused.
  lab.spoil();
  const since = lab.mark();
  const volume = await fillVolume("ads");
  await submit("ads/long", 1);

  await step("it is made", async () => {
    await lab.up(stackOf({ ads, audio: { owner: email("al") } }));
    await expectMembers("audio", ["al admin", "ops admin"]);
    await fillVolume("audio");
  });

  await step("it is removed in one run, by the line that the refusal prints", async () => {
    const beforeUp = lab.mark();
    const { output } = await lab.tryUp(stackOf({ ads }));
    expect(output).toContain("would delete Profile/audio and its namespace, with PersistentVolumeClaim/audio/work");
    expect(output).toContain("`allowDelete: [Profile/audio]`");
    lab.configure(stackOf({ ads }, { allowDelete }));
    await succeed(lab.pulumi("preview"));
    expect(beforeUp.writes(ALL_WRITES)).toEqual([]);
    await lab.up();
    await Promise.all([
      eventually("the namespace to go", async () => !(await lab.get("namespace audio"))),
      lab.expectNoChanges(),
    ]);
  });

  await step("the other team is as it was, and is still protected", async () => {
    const beforeUp = lab.mark();
    const { output } = await lab.tryUp(stackOf({ ads: null }, { allowDelete }));
    expect(output).toContain("`allowDelete: [Profile/audio, Profile/ads]`");
    expect((await lab.pulumi("destroy", "--yes", "--skip-preview")).output).toContain("protected");
    expect(beforeUp.writes(ALL_WRITES)).toEqual([]);
    expect(await volumeOf("ads")).toEqual(volume);
    expect(await runningIn("ads")).toEqual(["long"]);
  });
  expect(since.failedWrites()).toEqual([]);
});
