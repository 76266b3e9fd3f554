import { afterAll, beforeAll, expect, test } from "vitest";
import { HIDING } from "../../support/hidden-webhook";
import { CONTROLLERS, Lab } from "../../rig/lab";
import { only } from "../../support/upstream";

const stack = {
  allowUnsafe: ["noLogin"],
  components: only({ certManager: true, istio: true, gateway: true, knative: true, kserve: true }),
  crdDescriptions: false,
};
let lab: Lab;

beforeAll(async () => {
  lab = await Lab.start(["cert-manager", "trainer-2.2", "jobset", ...CONTROLLERS.login]);
});
afterAll(() => lab?.stop());

test.each(Object.keys(HIDING))(
  "a webhook that is hidden behind a %s fails the static check and the real install",
  async (name) => {
    lab.configure({ ...stack, patches: [HIDING[name]], timeoutSeconds: 100 });
    const { findings } = JSON.parse((await lab.command("doctor", "--json")).stdout);
    expect(findings).toContainEqual(
      expect.objectContaining({ check: "reachability", problem: expect.stringContaining(name) }),
    );
    const { status, output } = await lab.tryUp();
    expect(status).not.toBe(0);
    expect(output).toMatch(/The webhook llminferenceservice\S+ of kserve did not answer/);
  },
);

test("without the patch the install succeeds, and with the JobSet that upstream's policy does not select", async () => {
  await lab.up({ ...stack, components: { ...stack.components, jobset: true, trainer: { version: "2.2" } } });
  expect(lab.failedWrites()).toEqual([]);
});
