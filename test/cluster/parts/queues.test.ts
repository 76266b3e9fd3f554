import { expect, onTestFinished, test } from "vitest";
import { eventually } from "../../rig/lab";
import { installed, lab, runningIn, submit } from "./teams";

test("a team borrows no more than the other lends, and that team gets its quota back", async () => {
  await lab.from(installed);
  onTestFinished(async () => {
    for (const home of ["vision", "ads"]) await lab.kubectl(`delete jobs --all -n ${home}`);
  });
  for (const name of ["one", "two", "three"])
    await submit(`vision/${name}`, 1, { "kueue.x-k8s.io/priority-class": "urgent" });
  await eventually("three jobs", async () => (await runningIn("vision")).length === 3);
  await submit("vision/four", 1);
  await eventually("Kueue's verdict", async () =>
    (await lab.list("workloads -n vision")).some(({ status }) =>
      /insufficient .*quota for cpu/.test(status?.conditions?.[0]?.message),
    ),
  );
  expect(await runningIn("vision")).not.toContain("four");
  await submit("ads/own", 2);
  await eventually("the other team's job", async () => (await runningIn("ads")).includes("own"));
  expect(await runningIn("vision")).toHaveLength(2);
  const [{ status }] = await lab.list("workloads -n ads");
  expect(status.admission.podSetAssignments[0].resourceUsage).toMatchObject({ "ephemeral-storage": "256Mi" });
});
