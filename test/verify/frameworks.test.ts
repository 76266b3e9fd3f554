// How the steps of Spark and Ray read their jobs' states. test/cluster/platform runs them for real.
import { describe, expect, test } from "vitest";
import { verifyFake } from "../support/fake-platform";
import { command, fileOf } from "../support/run";
import { HAS_UPSTREAM, only, RELEASE } from "../support/upstream";

const components = only({ istio: true, gateway: true, profiles: true, kuberay: true, sparkOperator: true });
const DECLARED = ["--profile", "kubeflow-user-example-com"];
const images = { registry: "reg.local/kf" };
const allowUnsafe = ["noLogin"];

async function outcome(args, status?) {
  const fake = await verifyFake([...args, "--json"], {
    config: { components, images, allowUnsafe },
    statusOf: () => status,
  });
  return { ...fake, steps: JSON.parse((await fake.running).stdout).steps };
}

describe.skipIf(!HAS_UPSTREAM)("spark and ray", () => {
  test.each([
    [
      "passed",
      { applicationState: { state: "COMPLETED" }, jobStatus: "SUCCEEDED", jobDeploymentStatus: "Complete" },
      "",
    ],
    [
      "failed",
      { applicationState: { state: "RUNNING" }, jobStatus: "RUNNING", jobDeploymentStatus: "Running" },
      "Waited",
    ],
    [
      "failed",
      { applicationState: { state: "FAILED", errorMessage: "why" }, jobDeploymentStatus: "Failed", message: "why" },
      "it failed: why",
    ],
  ])("have %s with the status %j", async (status, live, words) => {
    const expected = { status, detail: expect.stringContaining(words) };
    expect((await outcome(["--only", "spark,ray", ...DECLARED], live)).steps).toMatchObject([expected, expected]);
  });

  test("run images that `images` lists, from the configured registry", async () => {
    const { created } = await outcome(["--only", "spark,ray", ...DECLARED]);
    const used = new Set(JSON.stringify(created).match(/(?<="image":")[^"]+/g));
    expect([...used]).toEqual([
      expect.stringMatching(/^reg.local\/kf.*ray:/),
      expect.stringMatching(/^reg.local\/kf.*spark:/),
    ]);
    const { stdout } = await command(["images", "--config", fileOf({ ...RELEASE, components, images, allowUnsafe })]);
    expect(stdout.split(/\s/)).toEqual(expect.arrayContaining([...used]));
  });

  test("ask for a declared profile where only those have a NetworkPolicy", async () => {
    const skipped = { status: "skipped", detail: expect.stringContaining("--profile") };
    expect((await outcome(["--only", "spark,ray"])).steps).toMatchObject([skipped, skipped]);
  });
});
