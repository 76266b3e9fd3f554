import { describe, expect, test } from "vitest";
import { pipelinesApi, TOKEN, verifyFake } from "../support/fake-platform";
import { eventually } from "../rig/lab";
import { command } from "../support/run";
import { HAS_UPSTREAM } from "../support/upstream";

const having =
  (type, rest = {}) =>
  () => ({ conditions: [{ type, status: "True", message: "because" }], ...rest });

async function outcome(only, options?) {
  const fake = await verifyFake(["--only", only, "--json"], options);
  const { status, stdout, output } = await fake.running;
  const report = JSON.parse(stdout);
  return { ...fake, exit: status, output, report, ...report.steps[0] };
}

test.each([
  [["--only", "notebok"], 'Did you mean "notebook"?'],
  [["--url", "ml.example.com"], "--url: must be"],
  [["--url", "https://ada:hunter2@ml.example.com"], "--url: must be"],
  [["--timeout", "5m"], "--timeout: must be"],
])("%j is a usage error", async (args, message) => {
  const { status, stderr } = await command(["verify", ...args]);
  expect(status).toBe(2);
  expect(stderr).toContain(message);
  expect(stderr).not.toContain("hunter2");
});

describe.skipIf(!HAS_UPSTREAM)("verify", () => {
  test("passes no step of a platform that says yes to everything and does nothing, and removes what it made", async () => {
    const steps = "no-token,wrong-password,isolation,notebook,pipeline,trainjob,queue,katib,model";
    const { report, exit, left } = await outcome(steps, {
      config: { components: { kueue: true, dex: { users: [{ email: "ada@example.com" }] } } },
    });
    expect(report.steps.map(({ status }) => status)).toEqual(Array(9).fill("failed"));
    expect(exit).toBe(1);
    expect(left()).toEqual([]);
  });

  test("exits 1 when every step is skipped, and says why each is", async () => {
    const { running, created } = await verifyFake(["--only", "queue", "--only", "login"], {
      env: { KUBEFLOW_TOKEN: "" },
    });
    const { status, stdout } = await running;
    expect(stdout).toMatch(
      /^Skipped: login \(.*Set KUBEFLOW_PASSWORD\); queue \(components.kueue is off\).\n0 passed, 0 failed, 2 skipped. No step ran/,
    );
    expect(status).toBe(1);
    expect(created).toEqual([]);
  });

  test("does not take a redirect to HTTPS for a refusal", async () =>
    expect(
      await outcome("no-token", { gateway: () => [301, "", { location: "https://ml.example.com/" }] }),
    ).toMatchObject({ status: "failed" }));

  test("finds a gateway that trusts the kubeflow-userid header", async () => {
    const { detail } = await outcome("no-token", {
      gateway: ({ headers }) => [headers["kubeflow-userid"] ? 200 : 403, ""],
    });
    expect(detail).toContain("only a kubeflow-userid header was not refused");
  });

  test("does not ask for a login on the path of ACME challenges", async () => {
    const gateway = ({ pathname }) => [pathname.startsWith("/.well-known/acme-challenge/") ? 503 : 403, ""];
    const config = { gateway: { hostname: "ml.example.com", tls: { issuer: { name: "letsencrypt" } } } };
    expect(await outcome("no-token", { gateway, config })).toMatchObject({ status: "passed" });
  });

  test("finds one route that needs no login", async () => {
    const { detail } = await outcome("no-token", {
      gateway: ({ pathname }) => [pathname === "/katib/" ? 200 : 403, ""],
    });
    expect(detail).toContain("GET /katib/ answered 200");
  });

  test("does not take an app that refuses everyone for one that keeps profiles apart", async () => {
    const { detail } = await outcome("isolation", { gateway: () => [403, "no"] });
    expect(detail).toContain("to serve the user's own profile");
  });

  test("hides credentials that a page repeats", async () => {
    const [password, cookie] = ["p@ss w0rd&<b>", "session-0123456789abcdef"];
    const gateway = ({ method, body }) =>
      method === "GET"
        ? [200, '<input name="password">', { "set-cookie": `s=${cookie}` }]
        : [500, `Cannot use ${body}, ${new URLSearchParams(body).get("password")}, ${cookie} or ${TOKEN}`];
    const { output, detail } = await outcome("login", {
      gateway,
      env: { KUBEFLOW_TOKEN: "", KUBEFLOW_PASSWORD: password },
    });
    expect(detail).toContain("password=[secret], [secret], [secret] or [secret]");
    expect(output).not.toMatch(/w0rd|0123456789|eyJ/);
  });

  test("sends no password to another site", async () => {
    const gateway = () => [302, "", { location: "https://elsewhere.test/login" }];
    const { detail, requests } = await outcome("login", {
      gateway,
      env: { KUBEFLOW_TOKEN: "", KUBEFLOW_PASSWORD: "hunter2" },
    });
    expect(detail).toContain("on https://elsewhere.test");
    expect(requests.map(({ method }) => method)).toEqual(["GET"]);
  });

  test.each([
    [{ started: "2026-01-01T00:00:00Z" }, "passed"],
    ["<html>The dashboard</html>", "failed"],
  ])("a Ready notebook whose route answers %j has %s", async (body, status) =>
    expect(await outcome("notebook", { gateway: () => [200, body], statusOf: having("Ready") })).toMatchObject({
      status,
    }),
  );

  test("a notebook has the mount without which the web app cannot list it", async () => {
    const { created } = await outcome("notebook", { statusOf: having("Failed") });
    expect(created[1].spec.template.spec.containers[0].volumeMounts).toHaveLength(1);
  });

  const [SERVED, REFUSED] = ['200 {"predictions": [7, 3]}', "403 Only the members"];
  test.each([
    ["works", {}, "refused another"],
    ["works once the dashboard no longer gets its path", { early: [[403, "RBAC: access denied"]] }, "refused another"],
    ["refuses its owner", { early: [[403, REFUSED]] }, "answered 403"],
    ["predicts wrongly", { predictions: [3, 3] }, "answered 200"],
    ["reports another address", { origin: "http://example.com" }, "but the platform is at http://localhost:8080"],
    ["refuses its own pod", { own: REFUSED }, "got no prediction"],
    ["serves another's pod", { other: SERVED }, "was not refused"],
  ])("a Ready model that %s", async (what, given, detail) => {
    const {
      predictions = [7, 3],
      origin = "http://localhost:8080",
      own = SERVED,
      other = REFUSED,
      early = [],
    }: any = given;
    const statusOf = ({ metadata }) => {
      const terminated = { message: metadata.namespace?.endsWith("-other") ? other : own };
      const containerStatuses = [{ name: "main", state: { terminated } }];
      return having("Ready", { url: `${origin}/serving/n/m`, address: { url: "http://m.n" }, containerStatuses })();
    };
    const result = await outcome("model", { gateway: () => early.pop() ?? [200, { predictions }], statusOf });
    expect(result).toMatchObject({ status: what.startsWith("works") ? "passed" : "failed" });
    expect(result.detail).toContain(detail);
    for (const { pathname } of result.requests) expect(pathname).toBe("/serving/n/m/v1/models/verify-model:predict");
  });

  test.each([
    ["SUCCEEDED", "passed"],
    ["FAILED", "failed"],
  ])("a pipeline whose run is %s has %s, and its rows are deleted", async (state, expected) => {
    const { status, requests } = await outcome("pipeline", { gateway: pipelinesApi(state) });
    expect(status).toBe(expected);
    expect(requests.filter(({ method }) => method === "DELETE").map(({ pathname }) => pathname)).toEqual([
      "/pipeline/apis/v2beta1/runs/r",
      "/pipeline/apis/v2beta1/experiments/e",
    ]);
  });

  test.each([
    [[], "no log"],
    [["log"], "no artifact"],
    [["log", "artifact"], "no archived log"],
  ])("a run that succeeded fails if the web app serves only %j", async (serves, cause) =>
    expect(await outcome("pipeline", { gateway: pipelinesApi("SUCCEEDED", serves) })).toMatchObject({
      status: "failed",
      detail: expect.stringContaining(cause),
    }),
  );

  test("a pipeline runs in an image that has the public CAs, and not in a new profile that has no identity", async () => {
    const { requests } = await outcome("pipeline", { gateway: pipelinesApi("SUCCEEDED") });
    expect(requests.find(({ pathname }) => pathname.endsWith("/runs")).body).toContain(
      '"image":"ghcr.io/kubeflow/kfp-launcher:',
    );
    const objectStore = { host: "s3.amazonaws.com", bucket: "runs" };
    expect(await outcome("pipeline", { config: { components: { pipelines: { objectStore } } } })).toMatchObject({
      status: "skipped",
      detail: expect.stringContaining("--profile"),
    });
  });

  test("a TrainJob has two nodes on the shipped runtime, and is not sent while the webhook cannot see that", async () => {
    const { created } = await outcome("trainjob", { statusOf: having("Complete") });
    expect(created[1].spec).toMatchObject({ runtimeRef: { name: "torch-distributed" }, trainer: { numNodes: 2 } });
    const blind = await outcome("trainjob", { dryRun: () => [403, { message: "denied the request: not found" }] });
    expect(blind.created.map(({ kind }) => kind)).toEqual(["Profile"]);
  });

  test("--profile works in a declared profile, and removes only what it made there", async () => {
    const home = "kubeflow-user-example-com";
    const { running, created, left } = await verifyFake(["--only", "trainjob", "--profile", home], {
      statusOf: having("Complete"),
    });
    expect((await running).status).toBe(0);
    expect(created.map(({ kind, metadata }) => `${kind}/${metadata.namespace}`)).toEqual([`TrainJob/${home}`]);
    expect(left(home)).toEqual([]);
    expect(await (await verifyFake(["--profile", "other"])).running).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('declares no profile "other"'),
    });
  });

  test("a job that finished without Kueue is not a queued job", async () => {
    const { detail } = await outcome("queue", { config: { preset: "batch" }, statusOf: having("Complete") });
    expect(detail).toContain("started before Kueue had admitted it");
  });

  test("takes every image from the configured registry, and copies the pull secrets", async () => {
    const config = { images: { registry: "reg.local/kf", pullSecrets: ["login"] }, components: { kueue: true } };
    const { created, requests } = await outcome("notebook,pipeline,trainjob,queue,katib,model", {
      config,
      gateway: pipelinesApi("SUCCEEDED"),
      statusOf: having("Failed"),
    });
    const sent = JSON.stringify([created, requests.map(({ body }) => JSON.parse(body || "null"))]);
    expect(sent.match(/(?<="image":")[^/]+\/[^/]+/g)).toEqual(Array(7).fill("reg.local/kf"));
    expect(created).toContainEqual(expect.objectContaining({ kind: "Secret", data: { key: "dmFsdWU=" } }));
  });

  test.each(["SIGINT", "SIGTERM"] as const)("removes its profile after %s", async (signal) => {
    const { running, created, left } = await verifyFake(["--only", "notebook,trainjob", "--timeout", "600"]);
    await eventually("the job", () => created.some(({ kind }) => kind === "TrainJob"));
    expect(left()).toEqual(["Profile"]);
    running.child.kill(signal);
    expect(await running).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/^FAILED +trainjob +The run was interrupted.\n\nSkipped: notebook/),
    });
    expect(left()).toEqual([]);
  });

  test("fails, and names it, if it cannot remove its profile", async () => {
    const { exit, status, report } = await outcome("trainjob", { statusOf: having("Complete"), deletes: 500 });
    expect(status).toBe("passed");
    expect(exit).toBe(1);
    expect(report.leftovers).toEqual([expect.stringMatching(/^Profile\/kubeflow-verify-\w+ was not deleted: not now/)]);
  });
});
