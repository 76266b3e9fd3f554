import { readdirSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ROOT } from "../../../stacks/local/shell";
import { suppliedFolder } from "../../../stacks/local/supplied";
import { email, staticUsers } from "../../support/curl";
import { CONTROLLERS, Lab } from "../../rig/lab";
import { buildRelease, LAST_RELEASE } from "../../support/last-release";
import { expectCacheKept, expectWorkKept, storeWork } from "../../support/stored";
import { lacking, onRealPrograms } from "../../support/supplied";
import { RELEASE } from "../../support/upstream";

const PROFILE = "kubeflow-user-example-com";
const STACK = {
  ...RELEASE,
  components: {
    modelRegistry: { namespace: PROFILE },
    dex: { users: staticUsers("user", "viewer", "other", "admin", "guest") },
    profiles: {
      admins: [email("admin")],
      profiles: [
        { name: PROFILE, owner: email("user"), contributors: [{ email: email("viewer"), role: "view" }] },
        { name: "team-b", owner: email("other") },
      ],
    },
  },
};

const missing = lacking("seaweedfs-4.00");

describe.skipIf(missing.length > 0)(onRealPrograms("two teams on one platform", missing), async () => {
  const world = {} as { lab: Lab };
  beforeAll(async () => {
    world.lab = await Lab.start(CONTROLLERS.real, { supplied: suppliedFolder() });
  });
  afterAll(() => world.lab?.stop());

  test(
    "the last release installs it, and both teams store their work",
    async () => {
      const { lab } = world;
      lab.useLibraryAt(await buildRelease(LAST_RELEASE));
      await lab.up(STACK);
      await Promise.all([PROFILE, "team-b"].map((profile) => storeWork(lab, profile)));
    },
    30 * 60_000,
  );

  test(
    "one run upgrades it, with no failed write and no object replaced",
    async () => {
      const { lab } = world;
      const before = await lab.census();
      lab.useLibraryAt(ROOT);
      await lab.up();
      expect(lab.failedWrites()).toEqual([]);
      const after = await lab.census();
      expect(Object.keys(before).filter((id) => id in after && after[id] !== before[id])).toEqual([]);
    },
    30 * 60_000,
  );

  test("each team finds its own runs, files and metrics, and none of the other's metadata", async () => {
    await expectWorkKept(world.lab, PROFILE, "user", "team-b");
    await expectWorkKept(world.lab, "team-b", "other", PROFILE);
  });

  test("a new run finds an old one in the cache", () => expectCacheKept(world.lab, "team-b"));

  for (const file of readdirSync(`${__dirname}/../../support/walls`)) {
    const { default: declare } = await import(`../../support/walls/${file.replace(/\.ts$/, "")}.ts`);
    describe(file, () => declare(world));
  }
});
