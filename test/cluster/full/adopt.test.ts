import { afterAll, beforeAll, expect, test } from "vitest";
import { installByLoop, MESH } from "../../support/by-kubectl";
import { Lab } from "../../support/lab";
import { only } from "../../support/upstream";

const OVERLAYS = [
  ...MESH,
  "common/kubeflow-namespace/base/kubeflow",
  "common/kubeflow-roles/base",
  "common/istio/kubeflow-istio-resources/base",
  "common/dex/overlays/oauth2-proxy",
  "common/oauth2-proxy/overlays/m2m-dex-only",
  "applications/katib/upstream/installs/katib-with-kubeflow",
];
const stack = {
  components: only({ certManager: true, istio: true, gateway: true, dex: true, oauth2Proxy: true, katib: true }),
};
let lab: Lab;

const credentials = async () =>
  (await lab.list("secrets --all-namespaces")).map(({ metadata, data }) => [metadata.name, data]);

beforeAll(async () => {
  lab = await Lab.start(["cert-manager"]);
  await installByLoop(lab, OVERLAYS);
});
afterAll(() => lab?.stop());

test("a cluster that the loop installed is refused before the first write", async () => {
  expect((await lab.tryUp(stack)).output).toMatch(/somebody else made[^]*adopt: true/);
  expect(lab.writes()).toEqual([]);
});

test("so is an adoption by a provider whose create cannot take an object over", async () => {
  expect((await lab.tryUp({ ...stack, adopt: true, "kubernetes:enableServerSideApply": false })).output).toContain(
    "cannot be adopted by this provider",
  );
  expect(lab.writes()).toEqual([]);
});

test("adoption keeps every UID and credential, and an empty preview follows", async () => {
  const before = [await lab.census(), await credentials()];
  await lab.up({ ...stack, adopt: true });
  expect([await lab.census(), await credentials()]).toEqual(before);
  expect([lab.failedWrites(), lab.writes(["delete"])]).toEqual([[], []]);
  await lab.expectNoChanges();
});
