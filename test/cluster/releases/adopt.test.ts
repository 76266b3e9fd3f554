import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { installByLoop, MESH } from "../../support/by-kubectl";
import { CONTROLLERS, Lab } from "../../rig/lab";
import { succeed } from "../../support/run";
import { only, RELEASE } from "../../support/upstream";

describe.each([
  {
    name: "upstream's example",
    controllers: CONTROLLERS.platform,
    overlays: ["example"],
    stack: { ...RELEASE, crdDescriptions: false },
  },
  {
    name: "a login, by a provider whose create fails on an object that exists",
    controllers: ["cert-manager"],
    overlays: [
      ...MESH,
      "common/kubeflow-namespace/base/kubeflow",
      "common/kubeflow-roles/base",
      "common/istio/kubeflow-istio-resources/base",
      "common/dex/overlays/oauth2-proxy",
      "common/oauth2-proxy/overlays/m2m-dex-only",
    ],
    stack: {
      components: only({ certManager: true, istio: true, gateway: true, dex: true, oauth2Proxy: true }),
      "kubernetes:enableServerSideApply": false,
    },
  },
])("adopting $name", ({ controllers, overlays, stack: safe }) => {
  const stack = { ...safe, allowUnsafe: ["publishedCredentials"] };
  let lab: Lab;
  let before;

  const snapshot = async () => ({
    // The library adds these to upstream's objects, as docs/reference/differences.md says.
    uids: Object.entries(await lab.census()).filter(
      ([id]) =>
        !/allow-apiserver-to-llmisvc|without-sidecar$|^ServiceAccount.*pipelines-profile-controller$|(?<!authcodes)\.dex\.coreos\.com$/.test(
          id,
        ),
    ),
    secrets: (await lab.list("secrets --all-namespaces")).map(({ metadata, data }) => [metadata.name, data]),
  });

  beforeAll(async () => {
    lab = await Lab.start(controllers);
    await installByLoop(lab, overlays);
    before = await snapshot();
  });
  afterAll(() => lab?.stop());

  test("without adopt, the cluster is refused before the first write", async () => {
    expect((await lab.tryUp(stack)).output).toMatch(/somebody else made[^]*adopt: true/);
    expect(lab.writes()).toEqual([]);
  });

  test("with it, every UID and credential is kept, and an empty preview follows", async () => {
    lab.configure({ ...stack, adopt: true });
    await succeed(lab.pulumi("preview"));
    await lab.up();
    expect(lab.failedWrites()).toEqual([]);
    expect(lab.writes(["delete"])).toEqual([]);
    expect(await snapshot()).toEqual(before);
    await lab.expectNoChanges();
  });

  test("adopt can then be removed, and nothing is replaced", async () => {
    await lab.up(stack);
    expect(lab.failedWrites()).toEqual([]);
    expect(lab.writes(["delete"])).toEqual([]);
    expect(await snapshot()).toEqual(before);
    await lab.expectNoChanges();
  });

  test("upstream's published credentials are refused once they are no longer allowed", async () => {
    const writes = lab.writes().length;
    expect((await lab.tryUp(safe)).output).toMatch(/dex.clientSecret: .* upstream publishes.*\n.*rotation: 1/);
    expect(lab.writes()).toHaveLength(writes);
  });
});
