import { expect, test } from "vitest";
import { untilKeyIsRevoked } from "../../src/components/profiles/suspension";
import { object } from "../support/objects";

async function warningsFor(secrets, seconds) {
  const warnings: string[] = [];
  const updating: any = {
    cluster: { listMetadata: async () => secrets },
    patience: { seconds },
    warn: (text) => warnings.push(text),
  };
  await untilKeyIsRevoked(object("kubeflow.org/v1", "Profile", "team"), updating);
  return warnings;
}

test("a suspended profile's key that still works fails a run, or is named by one that waits for nothing", async () => {
  await expect(warningsFor([{}], 0.1)).rejects.toThrow("it still has its storage key");
  expect(await warningsFor([{}], 0)).toEqual([expect.stringContaining("it still has its storage key")]);
  expect(await warningsFor([], 0)).toEqual([]);
});
