import { expect, test } from "vitest";
import { labIn } from "../../rig/world";
import { only } from "../../support/upstream";

const lab = labIn("life");

/** The length of the delay does not matter, since a write that the library retries has failed all the same. */
async function installPastSlowWebhook(gates) {
  await lab.from();
  await lab.delayWebhooks(15);
  return lab.tryUp({ crdDescriptions: false, components: only({ certManager: true }), gates });
}

test("a webhook that refuses connections after its pod is Ready causes no failed write", async () => {
  const { status, output } = await installPastSlowWebhook(true);
  expect(output).toMatch(/Waiting for the webhook .*failed calling webhook/);
  expect(status, output).toBe(0);
  expect(lab.failedWrites()).toEqual([]);
});

test("with the gates off, the same install fails", async () => {
  expect((await installPastSlowWebhook(false)).status).not.toBe(0);
  expect(lab.failedWrites()).toEqual([expect.stringContaining("failed calling webhook")]);
});
