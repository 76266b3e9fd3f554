// The classes `Pipelines` and `KServe` by themselves, with no mesh, published through Traefik.
import { expect, test } from "vitest";
import { eventually } from "../../rig/lab";
import { labIn, startingPoint } from "../../rig/world";
import { callerIn, HOST, OPEN, startFront, verifyThrough } from "../../support/front";

const lab = labIn("front");

const through = (front) => ({
  preset: "kserve",
  components: { pipelines: true },
  crdDescriptions: false,
  allowUnsafe: ["noLogin", "runsBesideKserve"],
  gateway: { hostname: HOST, tls: { external: true }, front },
  // Nothing answers there, so a run succeeds only if no call inside the cluster is sent to it.
  proxy: { url: "http://proxy.default.svc:3128" },
});
const THROUGH_GATEWAY = through({ httpRoute: { parentRefs: [OPEN] } });

const installed = startingPoint(async () => {
  await lab.from();
  const front = await startFront(lab);
  lab.useProgram(`
    const { preset, components, ...args } = kf.argsFromConfig();
    const pipelines = new kf.Pipelines("pipelines", args);
    const certManager = new kf.CertManager("certificates", { crdDescriptions: false });
    new kf.KServe("models", { ...args, certManager, after: [pipelines] });`);
  await lab.up(THROUGH_GATEWAY);
  return { ...front, failedWrites: lab.failedWrites() };
});

test("they install with no failed write, and a pipeline runs and a model predicts through a Gateway", async () => {
  const front = await lab.from(installed);
  await lab.ensure(THROUGH_GATEWAY);
  expect(front.failedWrites).toEqual([]);
  expect(await verifyThrough(lab, front, "pipeline,pipeline-rights,model")).toEqual({
    pipeline: "passed",
    "pipeline-rights": "passed",
    model: "passed",
  });
});

test("another namespace reaches the web app, and not the API server, the database or the store", async () => {
  await lab.from(installed);
  const call = await callerIn(lab, "default");
  await eventually(
    "the web app",
    async () => (await call("ml-pipeline-ui.kubeflow/apis/v1beta1/healthz")).status === 0,
  );
  expect((await call("ml-pipeline-ui.kubeflow/apis/v1beta1/_proxy/seaweedfs:8888")).stdout).toContain("switched off");
  const closed = ["ml-pipeline.kubeflow:8888", "mysql.kubeflow:3306", "seaweedfs.kubeflow:8333"];
  for (const { stderr } of await Promise.all(closed.map(call))) expect(stderr).toContain("exit code 28");
});

test("a model predicts through an Ingress controller", async () => {
  const front = await lab.from(installed);
  await lab.up(through({ ingress: { className: "traefik" } }));
  expect(await verifyThrough(lab, front, "model")).toEqual({ model: "passed" });
});
