import { afterAll, beforeAll, expect, test } from "vitest";
import { ROOT } from "../../../stacks/local/shell";
import { trainJob, untilPods } from "../../support/jobs";
import { CONTROLLERS, eventually, Lab } from "../../rig/lab";
import { buildRelease, SECOND_RELEASE } from "../../support/last-release";
import { core } from "../../support/objects";
import { succeed } from "../../support/run";
import { nextRelease, RELEASE } from "../../support/upstream";

const PROFILE = "kubeflow-user-example-com";
// The mirror lacks two of the next release's KServe files.
const settings = { components: { kserve: false }, crdDescriptions: false };
const KEPT = [
  `profile ${PROFILE}`,
  `namespace ${PROFILE}`,
  `pvc notes -n ${PROFILE}`,
  "pvc mysql-pv-claim -n kubeflow",
  "trainjob running",
  "jobset running",
  "crd profiles.kubeflow.org",
  "networkpolicy poddefaults -n kubeflow",
];
let lab: Lab;
let before;

const uids = (ids) => Promise.all(ids.map(async (id) => (await lab.get(id)).metadata.uid));
const jobsetManager = () => uids(["deployment jobset-controller-manager -n kubeflow-system"]);

beforeAll(async () => {
  lab = await Lab.start([...CONTROLLERS.platform, "trainer-2.2"]);
  // The second release lets the provider create by a POST, as providers do from 4.29 on, and that is the harder start.
  lab.useLibraryAt(await buildRelease(SECOND_RELEASE));
  await lab.up({ ...RELEASE, ...settings, "kubernetes:enableServerSideApply": false });
  lab.useLibraryAt(ROOT);
  await eventually("the profile's namespace", () => lab.get(`namespace ${PROFILE}`));
  await lab.apply([
    trainJob("running"),
    core("PersistentVolumeClaim", `${PROFILE}/notes`, {
      spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
    }),
  ]);
  await untilPods(lab, "running");
  before = await uids(KEPT);
});
afterAll(() => lab?.stop());

test("one setting upgrades to 26.03.1-rc.2 with no failed write, and users' objects keep their UIDs", async () => {
  const [manager, { password }] = [await jobsetManager(), await lab.outputs()];
  lab.configure({ ...nextRelease(), ...settings });
  await succeed(lab.pulumi("preview"));
  await lab.up();
  expect(lab.failedWrites()).toEqual([]);
  expect(await uids(KEPT)).toEqual(before);
  expect((await lab.outputs()).password).toEqual(password);
  expect(await jobsetManager()).not.toEqual(manager);
  expect(await lab.get("deployment centraldashboard -n kubeflow")).toBe(null);
  expect(Boolean(await lab.get("deployment dashboard -n kubeflow"))).toBe(true);
  await lab.apply(trainJob("later"));
  await untilPods(lab, "later");
});

test("an empty preview follows", () => lab.expectNoChanges());

test("a run that would lose data is refused, and lists it, before anything is removed", async () => {
  const writes = lab.writes(["create", "update", "patch", "delete"]).length;
  const components = { ...settings.components, katib: false, profiles: false, dashboard: false };
  const { status, output } = await lab.tryUp({
    ...nextRelease(),
    ...settings,
    components,
    storage: { className: "other" },
  });
  expect(status).not.toBe(0);
  expect(lab.writes(["create", "update", "patch", "delete"])).toHaveLength(writes);
  for (const part of [
    "A claim's class cannot change",
    "PersistentVolumeClaim/kubeflow/katib-mysql and its data",
    `PersistentVolumeClaim/${PROFILE}/notes`,
    "add `allowDelete: [",
  ])
    expect(output).toContain(part);
});
