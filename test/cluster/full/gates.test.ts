import { afterEach, expect, test } from "vitest";
import { Lab } from "../../support/lab";
import { only } from "../../support/upstream";

let lab: Lab;
afterEach(() => lab?.stop());

/** The real cert-manager, whose webhook refuses connections for 30 s after its pod is Ready. */
async function installPastSlowWebhook(gates) {
  lab = await Lab.start(["cert-manager"]);
  const { lifted } = await lab.refuseUntilAfterReady("cert-manager", "cert-manager-webhook", 10250, 30);
  const result = await lab.tryUp({ components: only({ certManager: true }), gates });
  await lifted;
  return { succeeded: result.status === 0, failed: lab.failedWrites() };
}

test("a webhook that refuses connections for 30 s causes no failed write", async () => {
  expect(await installPastSlowWebhook(true)).toEqual({ succeeded: true, failed: [] });
});

test("with the gates off, the same install fails", async () => {
  expect(await installPastSlowWebhook(false)).toEqual({
    succeeded: false,
    failed: [expect.stringContaining("failed calling webhook")],
  });
});
