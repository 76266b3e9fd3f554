import { join } from "node:path";
import { expect, test } from "vitest";
import { labIn, startingPoint } from "../../rig/world";
import { succeed } from "../../support/run";
import { only } from "../../support/upstream";

const lab = labIn("life");
const [bo, cy] = [{ email: "bo@example.com" }, { email: "cy@example.com" }];

/** Exports a platform with this team, applies it, and gives the number of its objects. */
async function applyWavesWith(team, ...flags) {
  const profiles = { profiles: [{ name: "vision", ...team }] };
  lab.configure({
    allowUnsafe: ["noLogin"],
    crdDescriptions: false,
    components: only({ certManager: true, istio: true, gateway: true, dex: true, katib: true, profiles }),
  });
  const { stdout } = await succeed(lab.command("render", "--out", "waves", "--json", ...flags));
  await succeed(lab.inside([join(lab.project, "waves/apply.sh")]));
  return JSON.parse(stdout).objects;
}

const applied = startingPoint(async () => {
  await lab.from();
  lab.delayWebhooks(10);
  const objects = await applyWavesWith({ owner: "ada@example.com", contributors: [bo, cy] }, "--secrets");
  lab.delayWebhooks(0);
  return objects;
});

const namesIn = async (kinds, home) =>
  (await lab.list(`${kinds} -n ${home}`)).map(({ kind, metadata }) => `${kind}/${metadata.name}`).sort();
const grants = async () =>
  (await namesIn("rolebindings,authorizationpolicies", "vision")).filter((name) => name.includes("/user-"));

test("the exported waves apply with kubectl, each once, past webhooks that are slow to answer", async () => {
  const objects = await lab.from(applied);
  expect(lab.failedWrites()).toEqual([]);
  expect(lab.writes()).toHaveLength(objects);
  expect(await lab.uninjectedPods()).toEqual([]);
});

test("a contributor who leaves the config loses access, and a profile goes to its new owner", async () => {
  await lab.from(applied);
  expect(await grants()).toHaveLength(4);
  await applyWavesWith({ owner: "di@example.com", contributors: [cy] });
  expect(await grants()).toEqual([
    "AuthorizationPolicy/user-cy-example-com-clusterrole-edit",
    "RoleBinding/user-cy-example-com-clusterrole-edit",
  ]);
  expect((await lab.get("namespace vision")).metadata.annotations.owner).toBe("di@example.com");
  expect(await lab.get("rolebinding namespaceAdmin -n vision")).toMatchObject({
    metadata: { annotations: { user: "di@example.com" } },
    subjects: [{ name: "di@example.com" }],
  });
  expect(await namesIn("secrets", "auth")).toContain("Secret/dex-passwords");
});
