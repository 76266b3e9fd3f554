import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { suppliedFolder } from "../../../stacks/local/supplied";
import { email, FORWARDED, loggedIn, staticUsers } from "../../support/curl";
import * as frameworks from "../../support/frameworks";
import { CONTROLLERS, eventually, Lab } from "../../rig/lab";
import * as models from "../../support/models";
import { core, object } from "../../support/objects";
import { expectOwnMetrics, prepareMonitoring } from "../../support/prometheus";
import { expectRestrictedAdmits, RESTRICTED_PROFILE } from "../../support/restricted";
import { lacking, onRealPrograms } from "../../support/supplied";
import { RELEASE } from "../../support/upstream";
import { expectUsersKinds } from "../../support/user-kinds";

const PROFILE = "kubeflow-user-example-com";
const BOUNDARIES = [
  ...["isolation", "artifacts", "pipeline-rights", "pipeline-servers", "store-key", "network-policy"],
  ...["other-pods", "viewer", "hosts", "registration", "dashboard", "webhooks"],
  ...["credentials", "open-paths", "detours", "metadata"],
];
const JOBS = ["trainjob", "spark", "ray", "model", "pipeline", "recurring-run", "katib", "notebook", "queue"];
const passed = (steps) => Object.fromEntries(steps.map((name) => [name, "passed"]));
const missing = lacking(...frameworks.FRAMEWORKS, "kfp-scheduled-workflow-controller", "node");

const STACK = {
  ...RELEASE,
  monitoring: true,
  components: {
    kueue: true,
    kuberay: true,
    dex: { users: staticUsers("user", "viewer", "heir", "guest") },
    profiles: {
      profiles: [
        { name: PROFILE, owner: email("user"), contributors: [{ email: email("viewer"), role: "view" }] },
        RESTRICTED_PROFILE,
      ],
    },
  },
};

describe.skipIf(missing.length > 0)(onRealPrograms("all-in-one with Knative, Kueue and KubeRay", missing), () => {
  let lab: Lab;
  beforeAll(async () => {
    lab = await Lab.start([...CONTROLLERS.real, "kueue", "kuberay"], { supplied: suppliedFolder() });
  });
  afterAll(() => lab?.stop());
  const verify = (...args) => lab.verify(args, { KUBEFLOW_PASSWORD: "user" });

  let started;
  /** The pods of `later`, and those of the declared profile. */
  const callers = () =>
    (started ??= Promise.all([models.callersIn(lab, "heir", "later"), models.callersIn(lab, "user", PROFILE)]));

  /** Makes the profile `later`, which no stack declares. */
  async function undeclaredProfile() {
    const owner = { kind: "User", name: email("heir") };
    await lab.apply(object("kubeflow.org/v1", "Profile", "later", { spec: { owner } }));
    await eventually("the profile's policy", () => lab.get("networkpolicy pipelines-without-sidecar -n later"));
    await eventually("its owner's role", () => lab.get("rolebinding namespaceAdmin -n later"));
  }

  test("installs with no failed write and no restart", async () => {
    await prepareMonitoring(lab);
    await lab.up(STACK);
    expect(lab.failedWrites()).toEqual([]);
    expect(await lab.restarts()).toEqual([]);
  }, 1_200_000);

  test.each([1, 2, 3])(
    "verify passes every step, run %i",
    async () => {
      const { status, steps } = await verify();
      expect(steps).toMatchObject(passed(["no-token", "wrong-password", "login", ...JOBS, ...BOUNDARIES]));
      expect(status).toBe(0);
      expect(await lab.restarts()).toEqual([]);
    },
    1_200_000,
  );

  test("verify works in a declared profile, and leaves nothing there", async () => {
    const { status, steps } = await verify("--profile", PROFILE, "--only", [...JOBS, ...BOUNDARIES].join());
    expect(steps).toEqual(passed([...JOBS, ...BOUNDARIES]));
    expect(status).toBe(0);
    const kinds = [
      "pods,jobs,trainjobs,sparkapplications,rayjobs,notebooks,inferenceservices,configmaps",
      "workflows,scheduledworkflows,experiments,localqueues,authorizationpolicies",
    ];
    await eventually(
      "its objects to go",
      async () => !(await lab.kubectl(`get ${kinds.join()} -n ${PROFILE}`)).includes("verify"),
    );
  }, 1_200_000);

  describe("a model", () => {
    const origin = FORWARDED;
    let [inLater, inDeclared]: any[] = [];
    /** `heir` owns the profile that is not declared, and adds `guest` to it in the dashboard. */
    const later = () => ({ origin, profile: "later", member: "heir", own: inLater, foreign: inDeclared });
    const predictor = { containers: [models.webServer()] };
    beforeAll(async () => {
      await undeclaredProfile();
      [inLater, inDeclared] = await callers();
    });

    test("with a claim is private to a profile that is not declared, and follows the dashboard's contributors", async () => {
      const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
      await models.applyAs(lab, "heir", core("PersistentVolumeClaim", "later/weights", { spec }));
      const withClaim = {
        containers: [models.webServer({ volumeMounts: [{ name: "weights", mountPath: "/mnt/weights" }] })],
        volumes: [{ name: "weights", persistentVolumeClaim: { claimName: "weights" } }],
      };
      const status = await models.serve(lab, "heir", models.inferenceService("later/web", { predictor: withClaim }));
      const [owner, guest] = await Promise.all(["heir", "guest"].map((name) => loggedIn(lab, origin, name)));
      const contributor = ["--json", JSON.stringify({ contributor: email("guest") })];
      expect((await owner("/api/workgroup/add-contributor/later", ...contributor)).status).toBe(200);
      await models.expectPrivate(lab, {
        ...later(),
        name: "web",
        status,
        members: ["heir", "guest"],
        stranger: "user",
      });
      await models.expectNoShortCut(lab, { ...later(), name: "web" });
      await owner("/api/workgroup/remove-contributor/later", "-XDELETE", ...contributor);
      await eventually("the guest's refusal", async () => (await guest("/serving/later/web/")).status === 403, 15);
    });

    test("that turns its sidecar off is private too, and its viewer and a pod with a role may call it", async () => {
      const model = models.inferenceService(`${PROFILE}/web`, { predictor }, { "sidecar.istio.io/inject": "false" });
      const status = await models.serve(lab, "user", model);
      const team = { origin, profile: PROFILE, own: inDeclared, foreign: inLater };
      await models.expectPrivate(lab, { ...team, name: "web", status, members: ["user", "viewer"], stranger: "heir" });
      const asOwner = `-n ${PROFILE} --as=${email("user")}`;
      await lab.kubectl(`create role call ${asOwner} --verb=get --resource=inferenceservices.serving.kserve.io`);
      await lab.kubectl(`create rolebinding call ${asOwner} --role=call --serviceaccount=later:default`);
      await eventually("the role", async () => (await inLater[0](status.address.url)) === "here 200", 15);
      await lab.kubectl(`delete rolebinding/call role/call inferenceservice/web -n ${PROFILE}`);
    });

    test("in the standard mode, and a plain Knative Service, are private too", async () => {
      const mode = { "serving.kserve.io/deploymentMode": "Standard" };
      const service = object("serving.knative.dev/v1", "Service", "later/plain", {
        spec: { template: { spec: predictor } },
      });
      const { address } = await models.serve(lab, "heir", service);
      await models.expectPrivateInside(lab, { ...later(), url: address.url });
      const status = await models.serve(lab, "heir", models.inferenceService("later/standard", { predictor }, mode));
      const people = { members: ["heir"], stranger: "user" };
      await models.expectPrivate(lab, { ...later(), ...people, name: "standard", status, under: "standard-serving" });
    });

    test("predicts through a transformer", () => models.predictsThroughTransformer(lab, later()));
    test("predicts over gRPC from zero replicas", () => models.predictsOverGrpcFromZero(lab, later()));
  });

  test.each([
    ["two nodes of PyTorch all-reduce", frameworks.pytorchAllReduces],
    ["Spark shuffles between two executors", frameworks.sparkShuffles],
    ["Ray runs a task on its worker", frameworks.rayRunsATask],
    ["an ordinary Katib trial ends and keeps its metric", frameworks.katibKeepsAMetric],
    ["a StatefulSet waits for its queue", frameworks.statefulSetWaitsForItsQueue],
    ["Kubeflow's SDKs submit a pipeline and a TrainJob from a notebook", frameworks.sdksWorkInANotebook],
    ["an editor may write each kind that is for users", expectUsersKinds],
  ])("in a profile, %s", (_, check) => check(lab, PROFILE));

  test("a notebook may set RStudio's header, and none that names a user", async () => {
    const send = (headers) => {
      const metadata = { annotations: { "notebooks.kubeflow.org/http-headers-request-set": JSON.stringify(headers) } };
      const spec = { template: { spec: { containers: [{ name: "a", image: "busybox" }] } } };
      const notebook = object("kubeflow.org/v1", "Notebook", `${PROFILE}/a`, { metadata, spec });
      return lab.tryKubectl(`create --dry-run=server --as=${email("user")} -f -`, notebook);
    };
    expect(await send({ "X-RStudio-Root-Path": `/notebook/${PROFILE}/a/` })).toMatchObject({ status: 0 });
    expect((await send({ "Kubeflow-UserId": email("heir") })).stderr).toContain("Only the login names a user");
  });

  test("a restricted profile admits the pods of every shipped template", () =>
    expectRestrictedAdmits(lab, RESTRICTED_PROFILE.name, PROFILE));

  test("Prometheus collects a metric of each monitored program", async () => console.log(await expectOwnMetrics(lab)));

  test("a TrainJob's pod answers its own profile and no other, even in a profile that is not declared", async () => {
    await undeclaredProfile();
    const trainer = {
      image: "busybox",
      command: ["sh", "-c", "echo here >/tmp/index.html; httpd -f -p 29500 -h /tmp"],
    };
    const spec = { runtimeRef: { name: "torch-distributed" }, trainer };
    const caller = (home) =>
      core("Pod", `${home}/caller`, {
        spec: { containers: [{ name: "a", image: "busybox", command: ["sleep", "600"] }] },
      });
    await lab.apply([
      object("trainer.kubeflow.org/v1alpha1", "TrainJob", "later/open", { spec }),
      caller("later"),
      caller(PROFILE),
    ]);
    const address = await eventually("the job's pod", async () => {
      const [pod] = await lab.list("pods -n later -l jobset.sigs.k8s.io/jobset-name=open");
      return pod?.status.podIP;
    });
    const from = (home) => lab.tryKubectl(`exec caller -n ${home} -c a -- curl --silent --max-time 5 ${address}:29500`);
    await eventually("its own profile to get through", async () => (await from("later")).stdout === "here\n");
    await lab.kubectl(`wait pod/caller -n ${PROFILE} --for=condition=Ready`);
    expect(await from(PROFILE)).toMatchObject({ stdout: "", stderr: expect.stringMatching(/exit code (28|56)/) });
  });

  test("with Knative switched off, a model is as private, at the same address", async () => {
    await lab.kubectl("delete inferenceservices,services.serving.knative.dev --all --all-namespaces");
    await lab.up({ ...STACK, components: { ...STACK.components, knative: false } });
    expect(lab.failedWrites()).toEqual([]);
    await undeclaredProfile();
    const [own, foreign] = await callers();
    const team = { origin: FORWARDED, profile: "later", member: "heir", own, foreign };
    const model = models.inferenceService("later/direct", { predictor: { containers: [models.webServer()] } });
    const status = await models.serve(lab, "heir", model);
    await models.expectPrivate(lab, { ...team, name: "direct", status, members: ["heir"], stranger: "user" });
    await models.predictsThroughTransformer(lab, team);
    expect((await verify("--only", "model")).steps).toEqual(passed(["model"]));
  });
});
