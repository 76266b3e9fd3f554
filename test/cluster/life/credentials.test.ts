// What becomes of generated credentials and pull secrets as a stack changes.
import { expect, test } from "vitest";
import { labIn, startingPoint } from "../../rig/world";
import { succeed } from "../../support/run";
import { only } from "../../support/upstream";

const lab = labIn("life");
const database = { host: "db.example.com", username: "katib", password: "the-external-one" };
const profiles = { profiles: [{ name: "team", owner: "ada@example.com" }] };
const platform = (settings = {}, katib: any = true) => ({
  allowUnsafe: ["noLogin"],
  components: only({ certManager: true, istio: true, gateway: true, dex: true, profiles, katib }),
  crdDescriptions: false,
  ...settings,
});
const password = async () => atob((await lab.get("secret katib-mysql-secrets -n kubeflow")).data.MYSQL_ROOT_PASSWORD);
const account = () => lab.get("serviceaccount default-editor -n team");

/** The second run moves Katib to the bundled database, and adds a pull secret beside one of the team's own. */
const changed = startingPoint(async () => {
  await lab.from();
  await lab.up(platform({}, { database }));
  const before = { password: await password(), uid: (await account()).metadata.uid };
  const patch = JSON.stringify({ imagePullSecrets: [{ name: "theirs" }] });
  await lab.kubectl(["patch", "serviceaccount", "default-editor", "-n", "team", "-p", patch]);
  await lab.up(platform({ images: { pullSecrets: ["login"] } }));
  return before;
});

test("an external database's password does not become the bundled one's", async () => {
  expect((await lab.from(changed)).password).toBe(database.password);
  expect(await password()).toMatch(/^[0-9a-f]{32}$/);
});

test("pull secrets join those of a profile's account, and the account outlives them", async () => {
  const { uid } = await lab.from(changed);
  expect((await account()).imagePullSecrets).toEqual([{ name: "theirs" }, { name: "login" }]);
  await lab.expectNoChanges();
  await lab.up(platform());
  expect(await account()).toMatchObject({ metadata: { uid }, imagePullSecrets: [{ name: "theirs" }] });
  await lab.expectNoChanges();
});

test("an adoption with the gates off keeps the credentials", async () => {
  await lab.from(changed);
  const held = async () => [await password(), (await lab.get("secret dex-oidc-client -n auth")).data];
  const before = await held();
  await succeed(lab.pulumi("stack", "rm", "--force", "--yes"));
  await succeed(lab.pulumi("stack", "init", "test"));
  await lab.up(platform({ adopt: true, gates: false }));
  expect(await held()).toEqual(before);
});
