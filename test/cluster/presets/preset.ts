import { expect } from "vitest";
import { step } from "../../rig/world";
import { run, succeed } from "../../support/run";

/** Runs `npm start -- STACK` with no cluster, and gives what `expectToServe` needs. */
export async function startWith(lab, stack) {
  await lab.from();
  const { verify } = await step(`npm start -- ${stack}`, () => lab.npm("start", "--", stack));
  return { verify, writes: lab.writes(), failedWrites: lab.failedWrites() };
}

/** What holds of each preset that has no mesh. `steps` must pass in the `verify` that `npm start` printed. */
export async function expectToServe(lab, { verify, writes, failedWrites }, steps) {
  expect(failedWrites).toEqual([]);
  expect(writes.filter(({ apiGroup, name }) => /istio/.test(`${apiGroup} ${name}`))).toEqual([]);
  const { stdout } = await step("verify", () => succeed(run(["sh", "-c", verify])));
  for (const name of steps) expect(stdout).toMatch(new RegExp(`^passed +${name} `, "m"));
  expect(await lab.restarts()).toEqual([]);
}
