import { join } from "node:path";
import { expect, test } from "vitest";
import { run, succeed } from "../../support/run";
import { installed, lab } from "./teams";

test("the teams are installed with no failed write", async () => {
  expect((await lab.from(installed)).failedWrites).toEqual([]);
});

test("a Kueue with no operator beside it says that each integration is not enabled", async () => {
  await lab.from(installed);
  const off = { status: false, reason: "NotEnabled" };
  expect((await lab.outputs()).integrations).toMatchObject({ jobset: off, trainer: off, kuberay: off });
});

test("a bundle of this cluster has the real logs, and not the generated secret", async () => {
  await lab.from(installed);
  const file = join(lab.project, "bundle.tgz");
  await succeed(lab.command("status", "--bundle", file));
  const { stdout } = await succeed(run(["tar", "-xzOf", file]));
  const secret = atob((await lab.get("secret dex-oidc-client -n auth")).data.OIDC_CLIENT_SECRET);
  expect(["Start to Reconcile", "kubelet: v1.", secret].map((text) => stdout.includes(text))).toEqual([
    true,
    true,
    false,
  ]);
});
