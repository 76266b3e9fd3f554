import { expect, test } from "vitest";

const { slowPulls } = require("../bench/pulls");

const podOf = (...images) => ({ containers: images.map((image) => ({ image })) });
const heldUntil = (spec) => spec.initContainers && Number(/-lt (\d+)/.exec(spec.initContainers[0].command[2])![1]);

test("a pod waits for its last image, counted from when any pod first named it, and a dry run starts no pull", () => {
  const admit = slowPulls(20);
  expect(heldUntil(admit(podOf("a"), { now: 90, dryRun: true }))).toBeUndefined();
  expect(heldUntil(admit(podOf("a"), { now: 100 }))).toBe(120);
  expect(heldUntil(admit(podOf("a"), { now: 110 }))).toBe(120);
  expect(heldUntil(admit(podOf("a", "b"), { now: 115 }))).toBe(135);
  expect(heldUntil(admit(podOf("a"), { now: 120 }))).toBeUndefined();
});

test("without the setting no pod is changed", () => expect(slowPulls(0)(podOf("a"), {})).toEqual(podOf("a")));
