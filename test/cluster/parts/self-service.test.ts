import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { suppliedFolder } from "../../../stacks/local/supplied";
import { email, loggedIn, staticUsers } from "../../support/curl";
import { CONTROLLERS, eventually, Lab } from "../../rig/lab";
import { namespace } from "../../support/objects";
import { lackingOf, onRealPrograms } from "../../support/supplied";
import { only, RELEASE } from "../../support/upstream";

const MISSING = lackingOf("profile-controller", "kfam", "central-dashboard");
const ORIGIN = "http://ml.example.com";

describe.skipIf(MISSING.length > 0)(onRealPrograms("selfService, through the real mesh and login", MISSING), () => {
  let lab: Lab;
  afterAll(() => lab?.stop());
  beforeAll(async () => {
    lab = await Lab.start(CONTROLLERS.login, { supplied: suppliedFolder() });
    await lab.apply(namespace("monitoring"));
    await lab.up({
      ...RELEASE,
      crdDescriptions: false,
      gateway: { hostname: ORIGIN },
      components: only({
        ...{ istio: true, gateway: true, oauth2Proxy: true, dashboard: true },
        dex: { users: staticUsers("ada", "monitoring", "knative-serving") },
        profiles: { profiles: [], selfService: true, defaults: { quota: { cpu: 4 } } },
      }),
    });
  });

  async function browserOf(user) {
    const send = await loggedIn(lab, ORIGIN, user);
    const state = async () => JSON.parse((await send("/api/workgroup/exists")).text);
    await eventually("the dashboard", async () => (await state().catch(() => ({}))).hasAuth);
    const create = (body, path = "/api/workgroup/create") =>
      send(path, "--header", "content-type: application/json", "--data", JSON.stringify(body));
    return { state, create };
  }
  const owners = async () =>
    (await lab.list("profiles")).map(({ metadata, spec }) => `${metadata.name} ${spec.owner.name}`);

  test("a new user is offered a profile, and gets one of their own and no other", async () => {
    const { state, create } = await browserOf("ada");
    expect(await state()).toMatchObject({ hasWorkgroup: false, registrationFlowAllowed: true });
    expect((await create({ namespace: "vision" })).status).toBe(403);
    expect((await create({ namespace: "vision" }, "/api/workgroup/CREATE")).status).toBe(403);
    const atOnce = await Promise.all([
      create({ namespace: "ada", user: email("bo") }),
      create({ namespace: "ada-example-com" }),
    ]);
    expect(atOnce.map(({ status }) => status).sort()).toEqual([200, 403]);
    await eventually("the profile", async () => (await state()).hasWorkgroup);
    expect(await owners()).toEqual([`ada ${email("ada")}`]);
    expect((await lab.get("profile ada")).spec.resourceQuotaSpec.hard).toEqual({ cpu: "4" });
    await eventually("its defaults", () => lab.get("limitrange quota-defaults -n ada").catch(() => undefined));
  });

  test.each(["monitoring", "knative-serving"])("the user %s cannot have the namespace of that name", async (user) => {
    const { create } = await browserOf(user);
    expect((await create({})).text).toContain(`Created namespace ${user}-example-com`);
    expect(lab.failedWrites()).toEqual([]);
  });
});
