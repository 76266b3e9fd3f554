import { hashSync } from "bcryptjs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { privateCa } from "../../support/certificates";
import { eventually, Lab } from "../../rig/lab";
import { core } from "../../support/objects";
import { mysqlWithTls } from "../../support/outside";
import { existing } from "../../support/production";
import { succeed } from "../../support/run";
import { only, RELEASE } from "../../support/upstream";

const VALUES = {
  client: "the-client-secret",
  hash: hashSync("the-login-password", 10),
  cookie: "0123456789-cookie-key-0123456789",
  pipelines: "the-pipelines-pa$$word",
  katib: "the-katib-password",
  id: "THESTOREID",
  key: "the-store-secret",
};
const vault = (key) => existing("vault", key);
const stackOf = (chosen, more = {}) => ({
  ...RELEASE,
  crdDescriptions: false,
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
const SERVERS = { mysql: "pipelines", "katib-mysql": "katib" };
let lab: Lab;

beforeAll(async () => {
  lab = await Lab.start(["cert-manager", "dex", "oauth2-proxy", "mysqld", "weed", "katib-db-manager", "node"]);
});
afterAll(() => lab?.stop());

async function bucket({ id, key }) {
  const { spec } = await lab.get("service seaweedfs -n kubeflow");
  const signed = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", `${id}:${key}`];
  return (
    await lab.inside(["curl", "--silent", "--noproxy", "*", ...signed, `http://${spec.clusterIP}:9000/mlpipeline`])
  ).stdout;
}

/** Katib's manager logs this once it has connected and made its table. */
function managerConnects() {
  const logs = async () =>
    (await lab.tryKubectl("logs -n kubeflow -l katib.kubeflow.org/component=db-manager --tail=-1")).stdout;
  return eventually(
    "Katib's manager",
    async () =>
      (await lab.list("pods -n kubeflow -l katib.kubeflow.org/component=db-manager")).length === 1 &&
      (await logs()).includes("Start Katib manager"),
  );
}

async function expectOnly(now, before) {
  for (const [server, key] of Object.entries(SERVERS)) {
    expect((await lab.sql(server, now[key], "SELECT a FROM kept.kept")).stdout).toBe("42\n");
    expect((await lab.sql(server, before[key], "SELECT 1")).stderr).toContain("Access denied");
  }
  expect(await bucket(now)).toContain("<ListBucketResult");
  expect(await bucket(before)).toContain("InvalidAccessKeyId");
  await managerConnects();
}

test("an install names the Secrets that it waits for, and goes on when they arrive", async () => {
  const running = lab.tryUp(stackOf(vault));
  await eventually("what reads no credential", () => lab.get("deployment katib-ui -n kubeflow"), 400);
  expect(await lab.get("deployment katib-mysql -n kubeflow")).toBeNull();
  await lab.apply(
    ["auth", "oauth2-proxy", "kubeflow"].map((home) => core("Secret", `${home}/vault`, { stringData: VALUES })),
  );
  expect((await succeed(running)).output).toContain(
    "components.katib.databasePassword: names the Secret kubeflow/vault, but there is no such Secret.",
  );
  expect(lab.failedWrites()).toEqual([]);
  await lab.up(undefined, "--expect-no-changes");
});

test("neither the state nor the render holds a value, and MySQL accepts its client", async () => {
  const state = (await succeed(lab.pulumi("stack", "export", "--show-secrets"))).stdout;
  const render = (await succeed(lab.command("render", "--secrets"))).stdout;
  expect(state).toContain("existing-secret-checksum");
  for (const text of [state, render])
    expect(Object.values(VALUES).filter((value) => text.includes(value) || text.includes(btoa(value)))).toEqual([]);
  await managerConnects();
  for (const [server, key] of Object.entries(SERVERS))
    await succeed(lab.sql(server, VALUES[key], "CREATE DATABASE kept; CREATE TABLE kept.kept AS SELECT 42 AS a"));
});

const changed = { ...VALUES, pipelines: "second-a", katib: "second-b", id: "SECONDID", key: "second-c" };

test("when the Secret changes, the next run leaves only the new values working, and the data", async () => {
  await lab.apply(core("Secret", "kubeflow/vault", { stringData: changed }));
  await lab.up();
  await expectOnly(changed, VALUES);
});

test("going back to a generated password is refused without a rotation, and each rotation gives a new one", async () => {
  const writes = lab.writes().length;
  expect((await lab.tryUp(stackOf(() => undefined))).output).toMatch(
    /components.katib.databasePassword: .*\n.*write `\{ rotation: 1 \}`/,
  );
  expect(lab.writes()).toHaveLength(writes);
  const read = async (name, key) => atob((await lab.get(`secret ${name} -n kubeflow`)).data[key]);
  let before: object = changed;
  for (const rotation of [1, 2]) {
    await lab.up(stackOf(() => ({ rotation })));
    const now = {
      pipelines: await read("mysql-secret", "password"),
      katib: await read("katib-mysql-secrets", "MYSQL_ROOT_PASSWORD"),
      id: await read("mlpipeline-minio-artifact", "accesskey"),
      key: await read("mlpipeline-minio-artifact", "secretkey"),
    };
    await expectOnly(now, before);
    before = now;
  }
});

test("Katib reaches a database that demands TLS, under a private CA", async () => {
  const ca = privateCa("db/tls", "mysql.db.svc");
  await lab.apply(mysqlWithTls(ca, changed.katib));
  const database = { host: "mysql.db.svc", username: "root", password: vault("katib"), tls: true };
  await lab.up({ ...stackOf(() => ({ rotation: 2 })), protectData: false });
  await lab.up({ ...stackOf(() => ({ rotation: 2 }), { katib: { database } }), protectData: false, trustedCa: ca.pem });
  await managerConnects();
  expect((await lab.sql("mysql", changed.katib, "SHOW TABLES FROM katib", "db")).stdout).toBe("observation_logs\n");
});
