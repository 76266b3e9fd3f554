import { readFileSync } from "node:fs";
import { compareSync } from "bcryptjs";
import { expect, test } from "vitest";
import { generatedCredentials, lab, listBucket, platform } from "./shared";

test("the whole platform installs with no failed write and no restart, and every meshed pod is injected", async () => {
  await lab.from(platform);
  expect(lab.failedWrites()).toEqual([]);
  expect(lab.writes().filter(({ resource }) => resource !== "pods")).toHaveLength(817);
  expect(await lab.restarts()).toEqual([]);
  expect(await lab.uninjectedPods()).toEqual([]);
});

test("shared credentials agree, and none is in the log or in plain state", async () => {
  const log = await lab.from(platform);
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
  await lab.from(platform);
  const { status, steps } = await lab.verify(["--only", "no-token,wrong-password,login"]);
  const failed = expect.stringMatching(/^failed: .*answered 200/);
  expect(steps).toEqual({ "no-token": failed, "wrong-password": failed, login: failed });
  expect(status).toBe(1);
});

test.each([
  ["mysql", "pipelines", ""],
  ["katib-mysql", "katib", "test"],
])("%s accepts the generated password, and refuses upstream's", async (deployment, component, published) => {
  await lab.from(platform);
  const query = (password) => lab.sql(deployment, password, "SELECT 6 * 7");
  expect((await query((await generatedCredentials())[component])).stdout).toBe("42\n");
  expect((await query(published)).stderr).toContain("Access denied");
});

test("SeaweedFS accepts the generated keys, and refuses upstream's and none", async () => {
  await lab.from(platform);
  expect(await listBucket(await generatedCredentials())).toContain("<ListBucketResult");
  expect(await listBucket({ id: "minio", key: "minio123" })).toContain("InvalidAccessKeyId");
  expect(await listBucket()).toContain("AccessDenied");
});
