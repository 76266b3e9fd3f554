import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { byUrgency, SendQueue } from "../../src/engine/send-queue";
import { core, definition, deployment } from "../support/objects";

const step = (key, object, ...needs) => ({ key, object, needs: needs.map((each) => ({ key: each })) }) as any;

test("a chain of workloads goes first, and the rest from the cheapest to the costliest", () => {
  const steps = [
    step("crd", definition()),
    step("alone", deployment("a/alone")),
    step("account", core("ServiceAccount", "a/account")),
    step("settings", core("ConfigMap", "a/settings", { data: { a: "b" } })),
    step("database", deployment("a/database"), "settings"),
    step("client", deployment("a/client", { serviceAccountName: "account" }), "database", "account"),
  ];
  expect(byUrgency(steps, ({ key }) => key !== "crd")).toEqual("settings database crd account alone client".split(" "));
});

test("steps that are free together go by rank, a few at a time, and a failed one gives up its turn", async () => {
  const keys = [..."abcdef"];
  const queue = new SendQueue(keys);
  const [started, ends] = [[] as string[], {}];
  for (const key of [...keys, "unranked"].toReversed()) {
    const sent = new Promise((resolve, reject) => (ends[key] = { resolve, reject }));
    void queue.turnOf(key, sent).then(() => started.push(key));
  }
  const settle = async () => void (await setImmediate(), await setImmediate());
  await settle();
  expect(started).toEqual(["unranked", ..."abcd"]);
  ends["b"].reject(new Error("refused"));
  await settle();
  expect(started.slice(5)).toEqual(["e"]);
});
