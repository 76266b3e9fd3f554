// Only the cluster knows which namespaces are profiles, and what a Service of the user's selects.
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { lab, onPlatform, stackOf, UNDECLARED } from "./platform";

beforeAll(onPlatform);

test.each([
  ["in a profile that is not declared", { namespace: UNDECLARED }, `${UNDECLARED} is a profile`],
  ["whose selector misses its pods", { selector: { app: "none" } }, "may miss the app's pods"],
])("an app %s is refused", async (_, change, words) => {
  const stack = stackOf();
  onTestFinished(() => lab.configure(stack));
  const since = lab.mark();
  const { status, output } = await lab.tryUp({ ...stack, apps: { wiki: { ...stack.apps.wiki, ...change } } });
  expect(output).toContain(words);
  expect(status).not.toBe(0);
  expect(since.writes()).toEqual([]);
});
