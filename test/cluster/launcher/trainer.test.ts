import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ROOT } from "../../../stacks/local/shell";
import { trainJob, untilPods } from "../../support/jobs";
import { CONTROLLERS, Lab } from "../../rig/lab";
import { run, succeed } from "../../support/run";

describe("npm start", () => {
  const lab = new Lab();
  // The sandbox is what these tests can look into, so Docker is hidden from the launcher.
  const npm = (script) =>
    run(["npm", script], { cwd: ROOT, env: { KUBEFLOW_LOCAL: lab.folder, DOCKER_HOST: `unix://${lab.folder}/none` } });
  afterAll(() => lab.stop());

  test("installs the trainer stack on an empty cluster with no failed write", async () => {
    const { stdout, stderr } = await succeed(npm("start"));
    await lab.apply(trainJob("first"));
    expect(lab.failedWrites()).toEqual([]);
    const [, helper] = /Reach the cluster: +(\S+)/.exec(stdout)!;
    expect((await succeed(run([helper, "kubectl", "get", "clustertrainingruntimes"]))).stdout).toContain(
      "torch-distributed",
    );
    expect(stdout).toContain("npm stop");
    expect(stderr).toMatch(/^==> Set-up .* The install then takes about \d+ min/m);
    const [, verify] = /Run some jobs: +(.+)/.exec(stdout)!;
    expect((await succeed(run(["sh", "-c", verify]))).stdout).toMatch(/^passed +trainjob/m);
  });

  test("gives a TrainJob that was sent straight afterwards its JobSet and pods", async () => {
    await untilPods(lab, "first");
    expect(await lab.get("jobset first")).toBeTruthy();
  });

  test("signs a Certificate with the Kubeflow issuer", async () => {
    const spec = {
      secretName: "signed",
      dnsNames: ["a.example.com"],
      issuerRef: { kind: "ClusterIssuer", name: "kubeflow-self-signing-issuer" },
    };
    await lab.apply({
      apiVersion: "cert-manager.io/v1",
      kind: "Certificate",
      metadata: { name: "signed", namespace: "default" },
      spec,
    });
    expect(await lab.kubectl("wait certificate/signed --for=condition=Ready --timeout=60s")).toContain("condition met");
  });

  test("injects every meshed pod, under Pod Security restricted", async () => {
    expect(await lab.uninjectedPods()).toEqual([]);
    expect((await lab.get("namespace kubeflow-system")).metadata.labels["pod-security.kubernetes.io/enforce"]).toBe(
      "restricted",
    );
  });

  test("npm stop removes the cluster", async () => {
    await succeed(npm("stop"));
    expect(() => readFileSync(join(lab.sandbox, "init.pid"))).toThrow(/ENOENT/);
  });
});

describe("the trainer stack's life", () => {
  let lab: Lab;
  let empty;
  beforeAll(async () => {
    lab = await Lab.start(CONTROLLERS.platform);
    empty = await lab.census();
  });
  afterAll(() => lab?.stop());

  test("a second preview, with a refresh, is empty", async () => {
    await lab.up({ preset: "trainer" });
    await lab.expectNoChanges();
    expect(lab.failedWrites()).toEqual([]);
  });

  test("protectData stops a destroy before its first delete", async () => {
    const { status, output } = await lab.pulumi("destroy", "--yes", "--skip-preview");
    expect(status).not.toBe(0);
    expect(lab.writes(["delete"])).toEqual([]);
    expect(output).toContain("protectData");
  });

  test("without protectData a destroy leaves nothing, and up works again", async () => {
    const writes = lab.writes().length;
    await lab.up({ preset: "trainer", protectData: false });
    expect(lab.writes()).toHaveLength(writes);
    await lab.destroy();
    expect(await lab.addedSince(empty)).toEqual([]);
    await lab.up();
    expect(lab.failedWrites()).toEqual([]);
  });
});
