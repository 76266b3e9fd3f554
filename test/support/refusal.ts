import { expect } from "vitest";
import { ALL_WRITES } from "../rig/audit";

/** Gives the output of an `up` that must fail before its first write. */
export async function refusalOf(lab, stack?) {
  const since = lab.mark();
  const { status, output } = await lab.tryUp(stack);
  expect(status, output).not.toBe(0);
  expect(since.writes(ALL_WRITES)).toEqual([]);
  return output;
}
