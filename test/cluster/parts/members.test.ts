import { expect, test } from "vitest";
import { eventually } from "../../rig/lab";
import { step } from "../../rig/world";
import { email } from "../../support/curl";
import { object } from "../../support/objects";
import { addInDashboard, expectMembers, installed, lab, may, meshOf, stackOf } from "./teams";

const [bo, cy] = [
  { email: email("bo"), role: "admin" },
  { email: email("cy"), role: "view" },
];
const labels = { "example.com/cost-center": "4711" };
const labelsOfVision = async () => (await lab.get("namespace vision")).metadata.labels;

test("a team's access follows its members, its owner and the administrators", async () => {
  await lab.from(installed);
  const since = lab.mark();
  await lab.apply(
    object("kubeflow.org/v1", "Profile", "own", { spec: { owner: { kind: "User", name: email("eve") } } }),
  );
  await eventually("the namespace", () => lab.get("namespace own"));

  await step("it gets an admin, a viewer and a label", async () => {
    await lab.up(stackOf({ vision: { contributors: [bo, cy], labels } }));
    await expectMembers("vision", ["ada admin", "bo admin", "cy view", "ops admin"]);
    const rights = (user) =>
      Promise.all(["list pods", "create pods", "create rolebindings"].map((each) => may(user, each, "vision")));
    expect([await rights("bo"), await rights("cy"), await rights("zed")]).toEqual([
      [true, true, true],
      [true, false, false],
      [false, false, false],
    ]);
    expect(await labelsOfVision()).toMatchObject({ ...labels, "istio-injection": "enabled" });
  });

  await step("the administrators follow into a profile that the stack does not hold", async () => {
    await expectMembers("own", ["eve admin", "ops admin"]);
    expect(await meshOf("own")).toContain(email("ops"));
  });

  await step("it is handed over, and whoever has left loses what the dashboard gave them too", async () => {
    for (const user of ["ada", "cy", "guest"]) await addInDashboard("vision", "ada", user);
    await lab.up(stackOf({ vision: { owner: email("dee"), contributors: [bo] } }, { admins: ["pat"] }));
    await expectMembers("vision", ["bo admin", "dee admin", "guest edit", "pat admin"]);
    await expectMembers("own", ["eve admin", "pat admin"]);
    const mayList = await Promise.all(["ada", "cy", "dee"].map((user) => may(user, "list pods", "vision")));
    expect(mayList).toEqual([false, false, true]);
    expect(await meshOf("vision")).not.toMatch(/ada@|cy@|ops@/);
    expect(await labelsOfVision()).not.toHaveProperty(Object.keys(labels));
  });
  expect(since.failedWrites()).toEqual([]);
});
