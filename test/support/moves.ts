import { expect } from "vitest";

/** Brings a shared cluster to this stack from whichever it has, and fails if that had a write refused. */
export async function moveTo(lab, stack) {
  const since = lab.mark();
  await lab.ensure(stack);
  expect(since.failedWrites()).toEqual([]);
}
