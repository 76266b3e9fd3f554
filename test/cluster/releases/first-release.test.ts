import { expect, test } from "vitest";
import { missingCrds } from "../../../src/components/dex/crds";
import { eventually } from "../../rig/lab";
import { FIRST_RELEASE } from "../../support/last-release";
import { descendantsOf, succeed } from "../../support/run";
import { crdsInState, expectNothingReplacedSince, installWith, lab, snapshot, variedStack } from "./released-stack";

test("a stack of the first release moves to this one with no replaced object, even if that run is killed halfway", async () => {
  await installWith(FIRST_RELEASE, variedStack());
  // Dex has by then registered the CRDs that are now declared.
  await lab.kubectl("create --field-manager=dex -f -", missingCrds(await lab.list("crds")));
  const before = await snapshot();
  await succeed(lab.pulumi("preview"));
  lab.env = { ...lab.env, PULUMI_SKIP_CHECKPOINTS: undefined, PULUMI_PARALLEL: undefined };
  const first = lab.tryUp();
  await eventually("half of the CRDs to have moved", () => crdsInState().hashed >= 35, 400);
  for (const pid of descendantsOf(first.child.pid).slice(1)) process.kill(pid, "SIGKILL");
  expect((await first).status).not.toBe(0);
  expect(crdsInState().native).toBeGreaterThan(0);
  await succeed(lab.pulumi("cancel", "--yes"));
  lab.env.PULUMI_SKIP_CHECKPOINTS = "true";
  await lab.up();
  expect(lab.failedWrites().filter((write) => !/context canceled|did not complete/.test(write))).toEqual([]);
  await expectNothingReplacedSince(before);
  expect((await lab.get("deployment istiod -n istio-system")).spec.template.spec.containers[0].image).toMatch(
    /^docker.io\/istio\//,
  );
});
