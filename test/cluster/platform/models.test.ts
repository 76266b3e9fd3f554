import { afterEach, beforeAll, expect, onTestFinished, test } from "vitest";
import { eventually } from "../../rig/lab";
import { email, FORWARDED as origin } from "../../support/curl";
import * as models from "../../support/models";
import { core, object } from "../../support/objects";
import { callersOf, lab, onPlatform, sessionOf, TEAM, UNDECLARED } from "./platform";

const predictor = { containers: [models.webServer()] };
/** The profile that is not declared, with its owner, its pods and another profile's. */
let later;

beforeAll(async () => {
  await onPlatform();
  const [own, foreign] = await Promise.all([UNDECLARED, TEAM].map(callersOf));
  later = { origin, profile: UNDECLARED, member: "heir", own, foreign };
});
afterEach(() => lab.kubectl("delete inferenceservices,services.serving.knative.dev --all --all-namespaces"));

test("a model with a claim is private to a profile that is not declared, and follows the dashboard's contributors", async () => {
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  await models.applyAs(lab, "heir", core("PersistentVolumeClaim", `${UNDECLARED}/weights`, { spec }));
  const withClaim = {
    containers: [models.webServer({ volumeMounts: [{ name: "weights", mountPath: "/mnt/weights" }] })],
    volumes: [{ name: "weights", persistentVolumeClaim: { claimName: "weights" } }],
  };
  const status = await models.serve(
    lab,
    "heir",
    models.inferenceService(`${UNDECLARED}/web`, { predictor: withClaim }),
  );
  const [owner, guest] = await Promise.all(["heir", "guest"].map(sessionOf));
  const contributor = ["--json", JSON.stringify({ contributor: email("guest") })];
  const removeGuest = () => owner(`/api/workgroup/remove-contributor/${UNDECLARED}`, "-XDELETE", ...contributor);
  onTestFinished(removeGuest);
  expect((await owner(`/api/workgroup/add-contributor/${UNDECLARED}`, ...contributor)).status).toBe(200);
  await models.expectPrivate(lab, { ...later, name: "web", status, members: ["heir", "guest"], stranger: "user" });
  await models.expectNoShortCut(lab, { ...later, name: "web" });
  await removeGuest();
  await eventually("the guest's refusal", async () => (await guest(`/serving/${UNDECLARED}/web/`)).status === 403, 15);
});

test("a model that turns its sidecar off is private too, and its viewer and a pod with a role may call it", async () => {
  const model = models.inferenceService(`${TEAM}/web`, { predictor }, { "sidecar.istio.io/inject": "false" });
  const status = await models.serve(lab, "user", model);
  const team = { origin, profile: TEAM, own: later.foreign, foreign: later.own };
  await models.expectPrivate(lab, { ...team, name: "web", status, members: ["user", "viewer"], stranger: "heir" });
  const asOwner = `-n ${TEAM} --as=${email("user")}`;
  await lab.kubectl(`create role call ${asOwner} --verb=get --resource=inferenceservices.serving.kserve.io`);
  onTestFinished(() => lab.kubectl(`delete rolebinding/call role/call -n ${TEAM} --ignore-not-found`));
  await lab.kubectl(`create rolebinding call ${asOwner} --role=call --serviceaccount=${UNDECLARED}:default`);
  await eventually("the role", async () => (await later.own[0](status.address.url)) === "here 200", 15);
});

test("a model in the standard mode, and a plain Knative Service, are private too", async () => {
  const mode = { "serving.kserve.io/deploymentMode": "Standard" };
  const service = object("serving.knative.dev/v1", "Service", `${UNDECLARED}/plain`, {
    spec: { template: { spec: predictor } },
  });
  const model = models.inferenceService(`${UNDECLARED}/standard`, { predictor }, mode);
  const [{ address }, status] = await Promise.all([service, model].map((each) => models.serve(lab, "heir", each)));
  await models.expectPrivateInside(lab, { ...later, url: address.url });
  const people = { members: ["heir"], stranger: "user" };
  await models.expectPrivate(lab, { ...later, ...people, name: "standard", status, under: "standard-serving" });
});

test("a model predicts through a transformer", () => models.predictsThroughTransformer(lab, later));

test("a model predicts over gRPC from zero replicas", () => models.predictsOverGrpcFromZero(lab, later));

test("Knative takes a model that must run on a tainted node", async () => {
  const pod = {
    containers: [{ image: "example.com/model:1" }],
    nodeSelector: { gpu: "true" },
    tolerations: [{ key: "nvidia.com/gpu", operator: "Exists" }],
  };
  const model = object("serving.knative.dev/v1", "Service", "default/gpu", { spec: { template: { spec: pod } } });
  const stored = JSON.parse(await lab.kubectl("create --dry-run=server -o json -f -", model));
  expect(stored.spec.template.spec).toMatchObject(pod);
});
