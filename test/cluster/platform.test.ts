import { readFileSync } from "node:fs";
import { compareSync } from "bcryptjs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { CONTROLLERS, Lab } from "../support/lab";
import { RELEASE } from "../support/upstream";

let lab: Lab;
let log = "";

beforeAll(async () => {
  lab = await Lab.start(CONTROLLERS.platform);
});
afterAll(() => lab?.stop());

test("the whole platform installs with no failed write, and every meshed pod is injected", async () => {
  log = (await lab.up(RELEASE)).output;
  expect(lab.failedWrites()).toEqual([]);
  expect(lab.writes().filter(({ resource }) => resource !== "pods")).toHaveLength(675);
  expect(await lab.uninjectedPods()).toEqual([]);
});

test("the outputs log in, shared credentials agree, and none is in the log or in plain state", async () => {
  const { url, email, password } = await lab.outputs();
  const secrets = await lab.list("secrets --all-namespaces");
  const value = (name, key) => atob(secrets.find(({ metadata }) => metadata.name.startsWith(name)).data[key]);
  expect([url, email]).toEqual(["http://localhost:8080", "user@example.com"]);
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
