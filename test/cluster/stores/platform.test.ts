import { readFileSync } from "node:fs";
import { compareSync } from "bcryptjs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { CONTROLLERS, Lab } from "../../rig/lab";
import { core, namespace } from "../../support/objects";
import { PODS } from "../../support/pods";
import { RELEASE } from "../../support/upstream";

let lab: Lab;
let log = "";

const secretValue = async (name, key) => atob((await lab.get(`secret ${name} -n kubeflow`)).data[key]);

beforeAll(async () => {
  // Building Istio too would not fit in a CI run with no cache, so full/real.test.ts has the real mesh.
  lab = await Lab.start([...CONTROLLERS.platform, "dex", "oauth2-proxy", "mysqld", "weed"]);
});
afterAll(() => lab?.stop());

test("the whole platform installs with no failed write and no restart, and every meshed pod is injected", async () => {
  log = (await lab.up(RELEASE)).output;
  expect(lab.failedWrites()).toEqual([]);
  expect(lab.writes().filter(({ resource }) => resource !== "pods")).toHaveLength(800);
  expect(await lab.restarts()).toEqual([]);
  expect(await lab.uninjectedPods()).toEqual([]);
});

test("shared credentials agree, and none is in the log or in plain state", async () => {
  const { url, email, password } = await lab.outputs();
  const secrets = await lab.list("secrets --all-namespaces");
  const value = (name, key) => atob(secrets.find(({ metadata }) => metadata.name.startsWith(name)).data[key]);
  expect(url).toBe("http://localhost:8080");
  expect(email).toBe("user@example.com");
  expect(compareSync(password, value("dex-passwords", "DEX_USER_PASSWORD"))).toBe(true);
  expect(value("oauth2-proxy", "client-secret")).toBe(value("dex-oidc-client", "OIDC_CLIENT_SECRET"));
  const state = readFileSync(lab.stateFile, "utf8");
  for (const secret of [
    password,
    value("oauth2-proxy", "client-secret"),
    value("oauth2-proxy", "cookie-secret"),
    value("mysql-secret", "password"),
    value("mlpipeline-minio", "secretkey"),
    value("katib-mysql", "MYSQL_ROOT_PASSWORD"),
  ]) {
    expect(secret).toMatch(/^[0-9a-f]{32,}$/);
    expect([state, log].some((text) => text.includes(secret) || text.includes(btoa(secret)))).toBe(false);
  }
});

test("verify passes no login step at a gateway that is stood in for", async () => {
  const { status, steps } = await lab.verify(["--only", "no-token,wrong-password,login"]);
  const failed = expect.stringMatching(/^failed: .*answered 200/);
  expect(steps).toEqual({ "no-token": failed, "wrong-password": failed, login: failed });
  expect(status).toBe(1);
});

test.each([
  ["mysql", "mysql-secret", "password", ""],
  ["katib-mysql", "katib-mysql-secrets", "MYSQL_ROOT_PASSWORD", "test"],
])("%s accepts the generated password, and refuses upstream's", async (deployment, secret, key, published) => {
  const query = (password) => lab.sql(deployment, password, "SELECT 6 * 7");
  expect((await query(await secretValue(secret, key))).stdout).toBe("42\n");
  expect((await query(published)).stderr).toContain("Access denied");
});

test("SeaweedFS accepts the generated keys, and refuses upstream's and none", async () => {
  const { spec } = await lab.get("service seaweedfs -n kubeflow");
  const curl = ["curl", "--silent", "--noproxy", "*", `http://${spec.clusterIP}:9000/mlpipeline`];
  const list = async (keys?) =>
    (await lab.inside([...curl, ...(keys ? ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", keys] : [])])).stdout;
  const [id, key] = await Promise.all(
    ["accesskey", "secretkey"].map((name) => secretValue("mlpipeline-minio-artifact", name)),
  );
  expect(await list(`${id}:${key}`)).toContain("<ListBucketResult");
  expect(await list("minio:minio123")).toContain("InvalidAccessKeyId");
  expect(await list()).toContain("AccessDenied");
});

test("Kubernetes judges each pod as the Pod Security check does", async () => {
  const levels = ["restricted", "baseline", "privileged"];
  await lab.apply(
    levels.flatMap((level) => [
      namespace(level, { "pod-security.kubernetes.io/enforce": level }),
      core("ServiceAccount", `${level}/own`),
    ]),
  );
  // The sandbox takes host paths out of a pod before Pod Security sees it.
  const pods = PODS.filter(([name]) => name !== "a hostPath");
  const objects = levels.flatMap((level) =>
    pods.map(([, , spec], at) =>
      core("Pod", `${level}/${level}-${at}`, { spec: { ...spec, serviceAccountName: "own" } }),
    ),
  );
  const admitted = (await lab.tryKubectl("create --dry-run=server -o name -f -", objects)).stdout.split("\n");
  expect(pods.map(([name], at) => [name, levels.find((level) => admitted.includes(`pod/${level}-${at}`))])).toEqual(
    pods.map(([name, level]) => [name, level]),
  );
});
