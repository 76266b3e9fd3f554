import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { Lab } from "../../support/lab";
import { succeed } from "../../support/run";
import { only } from "../../support/upstream";

let lab: Lab;
afterAll(() => lab?.stop());

test("the exported waves apply with kubectl, each once, past webhooks that are slow to answer", async () => {
  lab = await Lab.start(["cert-manager"], { tlsWait: "10s" });
  lab.configure({
    allowUnsafe: ["noLogin"],
    components: only({ certManager: true, istio: true, gateway: true, dex: true, katib: true }),
  });
  const { objects } = JSON.parse(
    (await succeed(lab.command("render", "--out", "waves", "--secrets", "--json"))).stdout,
  );
  await succeed(lab.inside([join(lab.project, "waves/apply.sh")]));
  expect(lab.failedWrites()).toEqual([]);
  expect(lab.writes()).toHaveLength(objects);
  expect(await lab.uninjectedPods()).toEqual([]);
});
