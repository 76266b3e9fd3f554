import { hashSync } from "bcryptjs";
import { expect, test } from "vitest";
import { eventually } from "../../rig/lab";
import { startingPoint } from "../../rig/world";
import { privateCa } from "../../support/certificates";
import { core } from "../../support/objects";
import { mysqlWithTls } from "../../support/outside";
import { existing } from "../../support/production";
import { succeed } from "../../support/run";
import { only, RELEASE } from "../../support/upstream";
import { generatedCredentials, lab, listBucket } from "./shared";

const VALUES = {
  client: "the-client-secret",
  hash: hashSync("the-login-password", 10),
  cookie: "0123456789-cookie-key-0123456789",
  pipelines: "the-pipelines-pa$$word",
  katib: "the-katib-password",
  id: "THESTOREID",
  key: "the-store-secret",
};
const SERVERS = { pipelines: "mysql", katib: "katib-mysql" };
const ca = privateCa("db/tls", "mysql.db.svc");

const vault = (key) => existing("vault", key);
const rotation = (number) => () => ({ rotation: number });
// The last test needs `trustedCa` and `protectData` as they are here, and a change to either would cost it another run.
const stackOf = (chosen, more = {}) => ({
  ...RELEASE,
  crdDescriptions: false,
  protectData: false,
  trustedCa: ca.pem,
  components: only({
    ...{ certManager: true, istio: true, gateway: true },
    dex: { clientSecret: vault("client"), users: [{ email: "ada@example.com", password: vault("hash") }] },
    oauth2Proxy: { cookieSecret: vault("cookie") },
    pipelines: {
      databasePassword: chosen("pipelines"),
      objectStoreAccessKey: chosen("id"),
      objectStoreSecretKey: chosen("key"),
    },
    katib: { databasePassword: chosen("katib") },
    ...more,
  }),
});

/** An install whose Secrets arrive only once it has sent what needs none. Each database then gets a table. */
const installed = startingPoint(async () => {
  await lab.from();
  const ended = lab.up(stackOf(vault));
  await Promise.race([
    ended,
    eventually("what reads no credential", () => lab.get("deployment katib-ui -n kubeflow"), 400),
  ]);
  const earlyDatabase = await lab.get("deployment katib-mysql -n kubeflow");
  await lab.apply(
    ["auth", "oauth2-proxy", "kubeflow"].map((home) => core("Secret", `${home}/vault`, { stringData: VALUES })),
  );
  const { output } = await ended;
  for (const [key, server] of Object.entries(SERVERS))
    await succeed(lab.sql(server, VALUES[key], "CREATE DATABASE kept; CREATE TABLE kept.kept AS SELECT 42 AS a"));
  return { output, earlyDatabase, failedWrites: lab.failedWrites() };
});

/** Makes the stack read the Secrets, and returns the values that they now hold. */
async function readingVault() {
  await lab.from(installed);
  await lab.ensure(stackOf(vault));
  const { data } = await lab.get("secret vault -n kubeflow");
  return Object.fromEntries(Object.keys(VALUES).map((key) => [key, atob(data[key])])) as typeof VALUES;
}

/** Katib's manager logs this once it has connected and made its table. */
function managerConnects() {
  const selected = "-n kubeflow -l katib.kubeflow.org/component=db-manager";
  return eventually(
    "Katib's manager",
    async () =>
      (await lab.list(`pods ${selected}`)).length === 1 &&
      (await lab.tryKubectl(`logs ${selected} --tail=-1`)).stdout.includes("Start Katib manager"),
  );
}

async function expectOnly(now, before, databases = Object.keys(SERVERS)) {
  for (const key of databases) {
    expect((await lab.sql(SERVERS[key], now[key], "SELECT a FROM kept.kept")).stdout).toBe("42\n");
    expect((await lab.sql(SERVERS[key], before[key], "SELECT 1")).stderr).toContain("Access denied");
  }
  expect(await listBucket(now)).toContain("<ListBucketResult");
  expect(await listBucket(before)).toContain("InvalidAccessKeyId");
  await managerConnects();
}

test("an install names the Secrets that it waits for, and goes on when they arrive", async () => {
  const { output, earlyDatabase, failedWrites } = await lab.from(installed);
  expect(earlyDatabase).toBeNull();
  expect(output).toContain(
    "components.katib.databasePassword: names the Secret kubeflow/vault, but there is no such Secret.",
  );
  expect(failedWrites).toEqual([]);
  await readingVault();
  await managerConnects();
  await lab.up(stackOf(vault), "--expect-no-changes");
});

test("neither the state nor the render holds a value", async () => {
  const values = Object.values(await readingVault());
  const state = (await succeed(lab.pulumi("stack", "export", "--show-secrets"))).stdout;
  const render = (await succeed(lab.command("render", "--secrets"))).stdout;
  expect(state).toContain("existing-secret-checksum");
  for (const text of [state, render])
    expect(values.filter((value) => text.includes(value) || text.includes(btoa(value)))).toEqual([]);
});

test("when the Secret changes, the next run leaves only the new values working, and the data", async () => {
  const before = await readingVault();
  const changed = { ...before, pipelines: "second-a", katib: "second-b", id: "SECONDID", key: "second-c" };
  await lab.apply(core("Secret", "kubeflow/vault", { stringData: changed }));
  await lab.up();
  await expectOnly(changed, before);
});

test("going back to generated credentials is refused without a rotation, and works with one", async () => {
  const before = await readingVault();
  const since = lab.mark();
  expect((await lab.tryUp(stackOf(() => undefined))).output).toMatch(
    /components.katib.databasePassword: .*\n.*write `\{ rotation: 1 \}`/,
  );
  expect(since.writes()).toEqual([]);
  await lab.up(stackOf(rotation(1)));
  await expectOnly(await generatedCredentials(), before);
});

test("each further rotation gives new credentials, the last as Katib moves to a database that demands TLS under a private CA", async () => {
  await lab.from(installed);
  await lab.ensure(stackOf(rotation(1)));
  lab.spoil();
  const first = await generatedCredentials();
  await lab.up(stackOf(rotation(2)));
  const before = await generatedCredentials();
  await expectOnly(before, first);

  const password = "the-outside-password";
  await lab.apply([...mysqlWithTls(ca, password), core("Secret", "kubeflow/outside", { stringData: { password } })]);
  const database = { host: "mysql.db.svc", username: "root", password: existing("outside", "password"), tls: true };
  await lab.up(stackOf(rotation(3), { katib: { database } }));
  await expectOnly(await generatedCredentials(), before, ["pipelines"]);
  expect((await lab.sql("mysql", password, "SHOW TABLES FROM katib", "db")).stdout).toBe("observation_logs\n");
});
