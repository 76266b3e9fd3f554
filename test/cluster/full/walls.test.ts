import { readdirSync } from "node:fs";
import { afterAll, beforeAll, describe } from "vitest";
import { suppliedFolder } from "../../../stacks/local/supplied";
import { email, staticUsers } from "../../support/curl";
import { CONTROLLERS, Lab } from "../../support/lab";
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

describe.skipIf(lacking().length > 0)(onRealPrograms("two teams on one platform"), async () => {
  const world = {} as { lab: Lab };
  beforeAll(async () => {
    world.lab = await Lab.start(CONTROLLERS.real, { supplied: suppliedFolder() });
    await world.lab.up(STACK);
  });
  afterAll(() => world.lab?.stop());

  for (const file of readdirSync(`${__dirname}/../../support/walls`)) {
    const { default: declare } = await import(`../../support/walls/${file.replace(/\.ts$/, "")}.ts`);
    describe(file, () => declare(world));
  }
});
