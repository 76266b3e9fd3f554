import { expect, test } from "vitest";
import { makeQueue } from "../../src/engine/register/queue";

test("once the queue is full the highest priority goes next, and a failure frees its place", async () => {
  const queue = await makeQueue();
  const fail: (() => void)[] = [];
  const first = Array.from({ length: 8 }, () =>
    queue(0, () => new Promise((_, reject) => fail.push(() => reject(new Error("refused"))))),
  );
  const sent: number[] = [];
  const rest = [1, 50, 20].map((priority) => queue(priority, async () => sent.push(priority)));
  expect(sent).toEqual([]);
  fail[0]();
  await expect(first[0]).rejects.toThrow("refused");
  await Promise.all(rest);
  expect(sent).toEqual([50, 20, 1]);
});
