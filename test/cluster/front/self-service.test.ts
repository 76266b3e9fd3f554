// `selfService`, through the real mesh and login.
import { expect, test } from "vitest";
import { eventually } from "../../rig/lab";
import { email, loggedIn } from "../../support/curl";
import { fromGateway, lab, ORIGIN } from "./published";

async function browserOf(user) {
  const { services } = await fromGateway();
  const send = await loggedIn(lab, ORIGIN, user, services);
  const state = async () => JSON.parse((await send("/api/workgroup/exists")).text);
  await eventually("the dashboard", async () => (await state().catch(() => ({}))).hasAuth);
  const create = (body, path = "/api/workgroup/create") =>
    send(path, "--header", "content-type: application/json", "--data", JSON.stringify(body));
  return { state, create };
}
const owners = async () =>
  (await lab.list("profiles")).map(({ metadata, spec }) => `${metadata.name} ${spec.owner.name}`);

test("a new user is offered a profile, and gets one of their own and no other", async () => {
  const { state, create } = await browserOf("eve");
  const before = await owners();
  expect(await state()).toMatchObject({ hasWorkgroup: false, registrationFlowAllowed: true });
  expect((await create({ namespace: "vision" })).status).toBe(403);
  expect((await create({ namespace: "vision" }, "/api/workgroup/CREATE")).status).toBe(403);
  const atOnce = await Promise.all([
    create({ namespace: "eve", user: email("bo") }),
    create({ namespace: "eve-example-com" }),
  ]);
  expect(atOnce.map(({ status }) => status).sort()).toEqual([200, 403]);
  await eventually("the profile", async () => (await state()).hasWorkgroup);
  expect((await owners()).filter((each) => !before.includes(each))).toEqual([`eve ${email("eve")}`]);
  expect((await lab.get("profile eve")).spec.resourceQuotaSpec.hard).toEqual({ cpu: "4" });
  await eventually("its defaults", () => lab.get("limitrange quota-defaults -n eve").catch(() => undefined));
  const policies = (home) => lab.kubectl(`get networkpolicies,authorizationpolicies -n ${home} -o name`);
  expect((await policies("eve")).match(/\/with(out)?-sidecar$/gm)).toHaveLength(3);
});

test.each(["monitoring", "knative-serving"])("the user %s cannot have the namespace of that name", async (user) => {
  const { create } = await browserOf(user);
  expect((await create({})).text).toContain(`Created namespace ${user}-example-com`);
});
