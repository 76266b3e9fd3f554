// One further run switches Knative off and hands a team over. It comes last, since the next test would have to undo both.
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { email, FORWARDED } from "../../support/curl";
import * as models from "../../support/models";
import { expectThat } from "./guards";
import { callersOf, lab, may, OTHER_TEAM, sessionOf, stackOf, TEAM, UNDECLARED, upgraded } from "./platform";

const account = () => lab.get(`serviceaccount default-editor -n ${OTHER_TEAM}`);
let before, failedWrites;

beforeAll(async () => {
  await lab.from(upgraded);
  before = await account();
  const since = lab.mark();
  await lab.ensure(stackOf({ knative: false }, { owner: email("heir") }));
  failedWrites = since.failedWrites();
});

test("the run has no failed write", () => expect(failedWrites).toEqual([]));

test("the new owner has taken over, and an account outlives its annotations", async () => {
  expect((await lab.get(`rolebinding namespaceAdmin -n ${OTHER_TEAM}`)).metadata.annotations.user).toBe(email("heir"));
  for (const [name, isOwner] of Object.entries({ other: false, heir: true })) {
    const send = await sessionOf(name);
    await expectThat(
      async () => (await send(`/notebook/${OTHER_TEAM}/stored/api/status`)).status,
      isOwner ? 200 : 403,
      name,
    );
    expect(await may(email(name), `get secrets -n ${OTHER_TEAM}`), name).toBe(isOwner);
  }
  const { metadata } = await account();
  expect([metadata.uid, metadata.annotations["example.com/role"]]).toEqual([before.metadata.uid, undefined]);
});

test("with Knative switched off, a model is as private, at the same address", async () => {
  onTestFinished(() => lab.kubectl(`delete inferenceservices --all -n ${UNDECLARED}`));
  const [own, foreign] = await Promise.all([UNDECLARED, TEAM].map(callersOf));
  const team = { origin: FORWARDED, profile: UNDECLARED, member: "heir", own, foreign };
  const model = models.inferenceService(`${UNDECLARED}/direct`, { predictor: { containers: [models.webServer()] } });
  const status = await models.serve(lab, "heir", model);
  await models.expectPrivate(lab, { ...team, name: "direct", status, members: ["heir"], stranger: "user" });
  await models.predictsThroughTransformer(lab, team);
});
