import { readFileSync } from "node:fs";
import { compareSync } from "bcryptjs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { CONTROLLERS, eventually, Lab } from "../support/lab";
import { RELEASE } from "../support/upstream";

const platform = { ...RELEASE, protectData: false };
let lab: Lab;
let empty;
let log = "";

beforeAll(async () => {
  lab = await Lab.start(CONTROLLERS.platform);
  empty = await lab.census();
});
afterAll(() => lab?.stop());

test("the whole platform installs with no failed write, and every meshed pod is injected", async () => {
  log = (await lab.up(platform)).output;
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
  for (const secret of [password, value("oauth2-proxy", "client-secret"), value("oauth2-proxy", "cookie-secret"), value("mysql-secret", "password"), value("mlpipeline-minio", "secretkey"), value("katib-mysql", "MYSQL_ROOT_PASSWORD")]) {
    expect(secret).toMatch(/^[0-9a-f]{32,}$/);
    expect([state, log].some((text) => text.includes(secret) || text.includes(btoa(secret)))).toBe(false);
  }
});

test("a second preview is empty after the controllers have filled in their fields", async () => {
  await eventually("aggregated rules", async () => (await lab.get("clusterrole kubeflow-admin")).rules?.length);
  await lab.expectNoChanges();
});

test("switching Katib off and on touches only Katib", async () => {
  const verbs = ["create", "update", "patch", "delete"];
  const before = lab.writes(verbs).length;
  await lab.up({ ...platform, components: { katib: false } });
  expect(await lab.get("deployment katib-controller -n kubeflow")).toBeNull();
  await lab.up(platform);
  const touched = lab.writes(verbs).slice(before).map(({ name }) => name);
  expect(touched).toHaveLength(60);
  expect(touched.filter((name) => !/katib|^(trial-templates|(experiments|suggestions|trials)\.kubeflow\.org)$/.test(name))).toEqual([]);
  expect(lab.failedWrites()).toEqual([]);
});

test("a destroy leaves no namespace Terminating and no webhook behind", async () => {
  await lab.destroy();
  const left = async () => Object.keys(await lab.census()).filter((id) => !(id in empty) && !id.startsWith("ServiceAccount/kube-system/"));
  expect(await left()).toEqual([]);
});
