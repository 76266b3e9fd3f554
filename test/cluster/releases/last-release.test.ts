import { expect, test } from "vitest";
import { isInHistory, LAST_RELEASE } from "../../support/last-release";
import { succeed } from "../../support/run";
import { expectNothingReplacedSince, installWith, lab, snapshot, variedStack } from "./released-stack";

test("a stack of the last release moves to this one with no replaced object and the same credentials", async ({
  skip,
}) => {
  skip(!(await isInHistory(LAST_RELEASE)), `this clone lacks the commit ${LAST_RELEASE}`);
  await installWith(LAST_RELEASE, variedStack());
  const before = await snapshot();
  await succeed(lab.pulumi("preview"));
  await lab.up();
  expect(lab.failedWrites()).toEqual([]);
  await expectNothingReplacedSince(before);
});
