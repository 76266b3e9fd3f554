import { expect, test } from "vitest";
import { startingPoint } from "../../rig/world";
import { installByLoop, MESH } from "../../support/by-kubectl";
import { ALWAYS_ADDED, FOR_ROUTES } from "../../support/fidelity";
import { refusalOf } from "../../support/refusal";
import { succeed } from "../../support/run";
import { only, RELEASE } from "../../support/upstream";
import { addUsersClaim, expectSameSecrets, lab, secrets } from "./released-stack";

const allowUnsafe = ["publishedCredentials"];
const LOGIN = [
  ...MESH,
  "common/kubeflow-namespace/base/kubeflow",
  "common/kubeflow-roles/base",
  "common/istio/kubeflow-istio-resources/base",
  "common/dex/overlays/oauth2-proxy",
  "common/oauth2-proxy/overlays/m2m-dex-only",
];
/** This provider's create fails on an object that exists. */
const login = {
  components: only({ certManager: true, istio: true, gateway: true, dex: true, oauth2Proxy: true }),
  crdDescriptions: false,
  "kubernetes:enableServerSideApply": false,
};

/** The library adds these to upstream's objects, as docs/reference/differences.md says. */
const isListed = (id) => ALWAYS_ADDED.test(id) || FOR_ROUTES.test(id) || /allow-apiserver-to-llmisvc/.test(id);

async function adopt(stack) {
  const before = { census: await lab.census(), secrets: await secrets() };
  lab.configure({ ...stack, allowUnsafe, adopt: true });
  await succeed(lab.pulumi("preview"));
  await lab.up();
  return before;
}

async function expectAllKept(before) {
  expect(lab.failedWrites()).toEqual([]);
  expect(lab.writes(["delete"])).toEqual([]);
  expect(await lab.census()).toMatchObject(before.census);
  expect((await lab.addedSince(before.census)).filter((id) => !isListed(id))).toEqual([]);
  await expectSameSecrets(before.secrets);
  await lab.expectNoChanges();
}

const loginByKubectl = startingPoint(async () => {
  await lab.from();
  await installByLoop(lab, LOGIN);
});

const adoptedLogin = startingPoint(async () => {
  await lab.from(loginByKubectl);
  return adopt(login);
});

test("without adopt, the cluster is refused before the first write", async () => {
  await lab.from(loginByKubectl);
  expect(await refusalOf(lab, { ...login, allowUnsafe })).toMatch(/somebody else made[^]*adopt: true/);
});

test("a login is adopted with every UID and credential kept, by a provider that does not upsert", async () =>
  expectAllKept(await lab.from(adoptedLogin)));

test("adopt can then be removed, and nothing is replaced", async () => {
  const before = await lab.from(adoptedLogin);
  await lab.up({ ...login, allowUnsafe });
  await expectAllKept(before);
});

test("upstream's published credentials are refused once they are no longer allowed", async () => {
  await lab.from(adoptedLogin);
  expect(await refusalOf(lab, login)).toMatch(/dex.clientSecret: .* upstream publishes.*\n.*rotation: 1/);
});

test("upstream's example is adopted with every UID and credential kept, and an empty preview follows", async () => {
  await lab.from();
  await installByLoop(lab, ["example"]);
  // This also waits for the profile's namespace, which would otherwise count as an object that the library added.
  await addUsersClaim();
  await expectAllKept(await adopt({ ...RELEASE, crdDescriptions: false }));
});
