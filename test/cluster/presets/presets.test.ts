import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { addToPath, ROOT } from "../../../stacks/local/shell";
import { suppliedFolder } from "../../../stacks/local/supplied";
import { buildForTests, BUILT } from "../../rig/programs";
import { pipelineSpec } from "../../../src/components/pipelines/verify-spec";
import { FRONT_PROGRAMS, HOST, OPEN, startFront } from "../../support/front";
import { CONTROLLERS, eventually, Lab } from "../../rig/lab";
import { blocksOf } from "../../support/manual";
import { core } from "../../support/objects";
import { folderOf, run, succeed } from "../../support/run";
import { lackingOf, onRealPrograms } from "../../support/supplied";

const LACKS = {
  pipelines: lackingOf(
    ...["kfp-api-server", "kfp-persistence-agent", "kfp-driver", "kfp-launcher", "kfp-frontend"],
    ...["ml_metadata_store_server", "workflow-controller", "argoexec"],
  ),
  kserve: lackingOf("kserve-controller", "sklearnserver"),
};

for (const [stack, step] of [
  ["pipelines", "pipeline"],
  ["kserve", "model"],
])
  describe.skipIf(LACKS[stack].length > 0)(onRealPrograms(`npm start -- ${stack}`, LACKS[stack]), () => {
    let lab: Lab;
    beforeAll(() => void (lab = new Lab()));
    afterAll(() => lab?.stop());
    // The sandbox is what these tests can look into, so Docker is hidden from the launcher.
    const npm = (...args) =>
      succeed(
        run(["npm", ...args], {
          cwd: ROOT,
          env: { KUBEFLOW_LOCAL: lab.folder, DOCKER_HOST: `unix://${lab.folder}/none` },
        }),
      );

    test(`installs with no failed write and no Istio, and verify passes its ${step}`, async () => {
      const { stdout } = await npm("start", "--", stack);
      expect(lab.failedWrites()).toEqual([]);
      expect(lab.writes().filter(({ apiGroup, name }) => /istio/.test(`${apiGroup} ${name}`))).toEqual([]);
      const [, verify] = /Run some jobs: +(.+)/.exec(stdout)!;
      expect((await succeed(run(["sh", "-c", verify]))).stdout).toMatch(new RegExp(`^passed +${step} `, "m"));
      expect(await lab.restarts()).toEqual([]);
    });

    if (stack === "pipelines")
      test("the backup guide's commands carry a run and its artifact to a new cluster", async () => {
        buildForTests(["rclone"]);
        addToPath(BUILT);
        const [open, backUp, restore] = blocksOf("docs/guides/backup.md", "sh");
        const cwd = folderOf();
        const follow = (commands) =>
          succeed(lab.inside(["bash", "-ec", `trap 'kill $(jobs -p)' EXIT\n${open}${commands}`], { cwd }));
        const ask = async (path, ...args) => {
          const { clusterIP } = (await lab.get("service ml-pipeline-ui -n kubeflow")).spec;
          return (await succeed(lab.inside(["curl", "--silent", "--noproxy", "*", ...args, `${clusterIP}/${path}`])))
            .stdout;
        };
        const request = { display_name: "kept", pipeline_spec: pipelineSpec("kept", "busybox", "remembered") };
        const { run_id: id } = JSON.parse(await ask("apis/v2beta1/runs", "--json", JSON.stringify(request)));
        const stateOf = async () => JSON.parse(await ask(`apis/v2beta1/runs/${id}`)).state;
        await eventually("the run", async () => (await stateOf()) === "SUCCEEDED", 300);
        await follow(backUp);
        const { stdout: key } = await run(["grep", "-rlx", "remembered", "."], { cwd: `${cwd}/store` });

        await npm("stop");
        await npm("start", "--", stack);
        expect(await stateOf()).toBeUndefined();
        await follow(restore);
        expect(await stateOf()).toBe("SUCCEEDED");
        expect(await ask(`artifacts/minio/mlpipeline/${key.trim().slice(2)}`)).toContain("remembered");
      });
  });

const BOTH = Object.values(LACKS).flat();
describe.skipIf(BOTH.length > 0)(onRealPrograms("both classes by themselves, published through Traefik", BOTH), () => {
  let lab: Lab;
  let front;
  afterAll(() => lab?.stop());
  beforeAll(async () => {
    const programs = [...CONTROLLERS.pipelines, ...CONTROLLERS.kserve, "kube-network-policies", ...FRONT_PROGRAMS];
    lab = await Lab.start(programs, { supplied: suppliedFolder() });
    front = await startFront(lab);
    lab.useProgram(`
      const { preset, components, ...args } = kf.argsFromConfig();
      const pipelines = new kf.Pipelines("pipelines", args);
      const certManager = new kf.CertManager("certificates", { crdDescriptions: false });
      new kf.KServe("models", { ...args, certManager, after: [pipelines] });`);
  });

  const published = (through) => ({
    preset: "kserve",
    components: { pipelines: true },
    crdDescriptions: false,
    allowUnsafe: ["noLogin", "runsBesideKserve"],
    gateway: { hostname: HOST, tls: { external: true }, front: through },
    // Nothing answers there, so a run succeeds only if no call inside the cluster is sent to it.
    proxy: { url: "http://proxy.default.svc:3128" },
  });

  test("a pipeline runs and a model predicts through a Gateway", async () => {
    await lab.up(published({ httpRoute: { parentRefs: [OPEN] } }));
    expect(lab.failedWrites()).toEqual([]);
    expect(await front.verify("pipeline,pipeline-rights,model")).toEqual({
      pipeline: "passed",
      "pipeline-rights": "passed",
      model: "passed",
    });
  });

  test("another namespace reaches the web app, and not the API server, the database or the store", async () => {
    const containers = [{ name: "a", image: "busybox", command: ["sleep", "600"] }];
    await lab.apply(core("Pod", "default/caller", { spec: { containers } }));
    await lab.kubectl("wait pod/caller --for=condition=Ready --timeout=120s");
    const from = (url) => lab.tryKubectl(`exec caller -- curl --silent --max-time 3 ${url}`);
    await eventually(
      "the web app",
      async () => (await from("ml-pipeline-ui.kubeflow/apis/v1beta1/healthz")).status === 0,
    );
    expect((await from("ml-pipeline-ui.kubeflow/apis/v1beta1/_proxy/seaweedfs:8888")).stdout).toContain("switched off");
    for (const url of ["ml-pipeline.kubeflow:8888", "mysql.kubeflow:3306", "seaweedfs.kubeflow:8333"])
      expect((await from(url)).stderr).toContain("exit code 28");
  });

  test("a model predicts through an Ingress controller", async () => {
    await lab.up(published({ ingress: { className: "traefik" } }));
    expect(await front.verify("model")).toEqual({ model: "passed" });
  });
});
