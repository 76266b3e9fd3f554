import { expect, test } from "vitest";
import { isInHistory, LAST_RELEASE } from "../../support/last-release";
import { expectNothingReplacedSince, installWith } from "../../support/released-stack";
import { succeed } from "../../support/run";

test(
  "a stack of the last release moves to this one with no replaced object and the same credentials",
  async ({ skip }) => {
    skip(!(await isInHistory(LAST_RELEASE)), `this clone lacks the commit ${LAST_RELEASE}`);
    // The real Dex has by then registered the CRDs that are now declared.
    const { lab, before } = await installWith(LAST_RELEASE, ["dex"]);
    await succeed(lab.pulumi("preview"));
    await lab.up();
    expect(lab.failedWrites()).toEqual([]);
    await expectNothingReplacedSince(lab, before);
  },
  20 * 60_000,
);
