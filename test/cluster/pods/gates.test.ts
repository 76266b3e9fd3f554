import { afterEach, expect, test } from "vitest";
import { Lab } from "../../rig/lab";
import { only } from "../../support/upstream";

let lab: Lab;
afterEach(() => lab?.stop());

/** The real cert-manager, whose webhook refuses connections for a while after its pod is Ready. */
async function installPastSlowWebhook(gates, seconds) {
  lab = await Lab.start(["cert-manager"]);
  const { lifted } = await lab.refuseUntilAfterReady("cert-manager", "cert-manager-webhook", 10250, seconds);
  const result = await lab.tryUp({ components: only({ certManager: true }), gates });
  await lifted;
  return { succeeded: result.status === 0, failed: lab.failedWrites() };
}

test.each([30, 90])("a webhook that refuses connections for %i s causes no failed write", async (seconds) => {
  expect(await installPastSlowWebhook(true, seconds)).toEqual({ succeeded: true, failed: [] });
});

test("with the gates off, the same install fails", async () => {
  expect(await installPastSlowWebhook(false, 30)).toEqual({
    succeeded: false,
    failed: [expect.stringContaining("failed calling webhook")],
  });
});
