// `npm start` with no argument, and the life of the stack that it installs.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { ALL_WRITES } from "../../rig/audit";
import { labIn, startingPoint, step } from "../../rig/world";
import { trainJob, untilPods } from "../../support/jobs";
import { run, succeed } from "../../support/run";

const lab = labIn("launcher");

/** What the sandbox holds between its own start and Pulumi's. */
async function censusBeforeInstall() {
  await vi.waitUntil(() => existsSync(join(lab.sandbox, "images.ready")), { timeout: 25 * 60_000, interval: 100 });
  const census = await lab.census();
  expect(lab.writes()).toEqual([]);
  return census;
}

const started = startingPoint(async () => {
  await lab.from();
  const [printed, empty] = await Promise.all([step("npm start", () => lab.npm("start")), censusBeforeInstall()]);
  await lab.apply(trainJob("first"));
  return { ...printed, empty, failedWrites: lab.failedWrites() };
});

test("npm start installs the trainer stack with no failed write, and the commands that it prints work", async () => {
  const { stdout, verify, failedWrites } = await lab.from(started);
  expect(failedWrites).toEqual([]);
  const [, helper] = /Reach the cluster: +(\S+)/.exec(stdout)!;
  expect((await succeed(run([helper, "kubectl", "get", "clustertrainingruntimes"]))).stdout).toContain(
    "torch-distributed",
  );
  expect(stdout).toContain("npm stop");
  expect((await succeed(run(["sh", "-c", verify]))).stdout).toMatch(/^passed +trainjob/m);
});

test("it says how long it will take and how far it has come, and leaves single resources to its log", async () => {
  const { stderr, output } = await lab.from(started);
  expect(stderr).toMatch(/^==> Set-up .* The install then takes about \d+ min/m);
  const workloads = await lab.list("deployments,statefulsets,daemonsets --all-namespaces");
  const ready = `${workloads.length} of ${workloads.length} workloads are ready`;
  expect(stderr).toMatch(new RegExp(`^Resources in place: [1-9]\\d+\\. ${ready}\\.$`, "m"));
  const [, log] = /The details go to (.+)/.exec(stderr)!;
  const resource = /kubernetes:core\/v1:ServiceAccount .* created/;
  expect(readFileSync(log, "utf8")).toMatch(resource);
  expect(output).not.toMatch(resource);
});

test("a TrainJob that was sent straight afterwards gets its JobSet and pods", async () => {
  await lab.from(started);
  await untilPods(lab, "first");
  expect(await lab.get("jobset first")).toBeTruthy();
});

test("the Kubeflow issuer signs a Certificate", async () => {
  await lab.from(started);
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
  await lab.kubectl("delete certificate/signed secret/signed");
});

test("every meshed pod is injected, under Pod Security restricted", async () => {
  await lab.from(started);
  expect(await lab.uninjectedPods()).toEqual([]);
  expect((await lab.get("namespace kubeflow-system")).metadata.labels["pod-security.kubernetes.io/enforce"]).toBe(
    "restricted",
  );
});

test("a second preview, with a refresh, is empty", async () => {
  await lab.from(started);
  await lab.expectNoChanges();
});

test("protectData stops a destroy; without it nothing is left, npm start works again, and npm stop ends all", async () => {
  const { empty } = await lab.from(started);
  lab.spoil();
  await lab.kubectl("delete trainjob first --cascade=foreground");
  const since = lab.mark();
  await step("a destroy is refused", async () => {
    const { status, output } = await lab.pulumi("destroy", "--yes", "--skip-preview");
    expect(status).not.toBe(0);
    expect(output).toContain("protectData");
  });
  await step("protectData goes off", async () => {
    await succeed(lab.pulumi("config", "set", "kubeflow:protectData", "false"));
    await lab.up();
  });
  expect(since.writes(ALL_WRITES)).toEqual([]);
  await step("destroy", () => lab.destroy());
  expect(await lab.addedSince(empty)).toEqual([]);
  await step("npm start", () => lab.npm("start"));
  expect(await lab.get("clustertrainingruntime torch-distributed")).toBeTruthy();
  expect(lab.failedWrites()).toEqual([]);

  const pid = readFileSync(join(lab.sandbox, "init.pid"), "utf8").trim();
  await step("npm stop", () => lab.npm("stop"));
  expect([lab.sandbox, `/proc/${pid}`].filter(existsSync)).toEqual([]);
});
