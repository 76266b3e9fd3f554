import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { installByLoop } from "../../support/by-kubectl";
import { trainJob, untilPods } from "../../support/jobs";
import { CONTROLLERS, eventually, Lab } from "../../rig/lab";
import { core } from "../../support/objects";
import { succeed } from "../../support/run";
import { RELEASE, releaseAt } from "../../support/upstream";

const PROFILE = "kubeflow-user-example-com";
const allowUnsafe = ["sharedStoreKey", "publishedCredentials"];
const older = () => ({ ...releaseAt("v1.10.2"), allowUnsafe });
let lab: Lab;

describe("v1.10.2", () => {
  afterAll(() => lab?.stop());

  test("installs with no failed write, and an empty preview follows", async () => {
    lab = await Lab.start([...CONTROLLERS.platform, "training-operator"]);
    await lab.up({ ...older(), timeoutSeconds: 180 });
    expect(lab.failedWrites()).toEqual([]);
    expect(await lab.uninjectedPods()).toEqual([]);
    expect((await lab.get("deployment training-operator -n kubeflow")).status.availableReplicas).toBe(1);
    await lab.expectNoChanges();
  });
});

describe("a cluster on which kubectl installed v1.10.2", () => {
  let before;
  const uids = async () =>
    Object.fromEntries(
      (await lab.list("profiles,persistentvolumeclaims,namespaces --all-namespaces")).map(({ kind, metadata }) => [
        `${kind}/${metadata.name}`,
        metadata.deletionTimestamp ?? metadata.uid,
      ]),
    );

  beforeAll(async () => {
    lab = await Lab.start(CONTROLLERS.platform);
    await installByLoop(lab, ["example"], undefined, releaseAt("v1.10.2"));
    await eventually("the profile's namespace", () => lab.get(`namespace ${PROFILE}`));
    const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
    await lab.apply(core("PersistentVolumeClaim", `${PROFILE}/notes`, { spec }));
    before = await uids();
  });
  afterAll(() => lab?.stop());

  test("is adopted with nothing replaced", async () => {
    const census = await lab.census();
    await lab.up({ ...older(), adopt: true });
    expect(lab.failedWrites()).toEqual([]);
    expect(lab.writes(["delete"])).toEqual([]);
    expect(await lab.census()).toMatchObject(census);
    await lab.up({ ...older(), timeoutSeconds: 180 });
    expect(lab.failedWrites()).toEqual([]);
  });

  test("is then told the steps to 26.03, and upgraded with every Profile and claim kept", async () => {
    lab.configure({ ...RELEASE, allowUnsafe });
    const { output } = await succeed(lab.pulumi("preview"));
    for (const step of [
      "minio-pvc is left in place",
      "Training Operator v1",
      "istiod goes from 1.26",
      "knative.dev/docs",
    ])
      expect(output).toContain(step);
    await lab.up();
    expect(lab.failedWrites()).toEqual([]);
    expect(Object.keys(before)).toContain("PersistentVolumeClaim/minio-pvc");
    expect(await uids()).toMatchObject(before);
    expect(await lab.get("deployment minio -n kubeflow")).toBe(null);
    await lab.apply(trainJob("later"));
    await untilPods(lab, "later");
    await lab.expectNoChanges();
  });
});
