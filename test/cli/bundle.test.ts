import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { hashSync } from "bcryptjs";
import { extract } from "tar";
import { describe, expect, test } from "vitest";
import { ownObjects } from "../../src/blueprint/blueprint";
import { composePlatform } from "../../src/components/kubeflow/blueprint";
import { fillAll } from "../../src/manifest";
import { filesBelow } from "../../src/source/disk";
import { fakeCluster } from "../support/fake-cluster";
import { core } from "../support/objects";
import { existing } from "../support/production";
import { command, fileOf, folderOf } from "../support/run";
import { HAS_UPSTREAM, only, RELEASE } from "../support/upstream";

/** Every planted secret has this mark in it, and its own name. */
const MARK = "pl4nted";
const planted = (name) => `${MARK}${name}`.padEnd(32, "x");
const PEM = `-----BEGIN PRIVATE KEY-----\n${planted("pem")}\n-----END PRIVATE KEY-----\n`;
const ODD = `p&ss "${planted("odd")}"<`;
const docker = JSON.stringify({ auths: { "example.com": { auth: btoa(`ada:${planted("registry")}`) } } });
const oidc = { issuer: "https://login.example.com", clientId: "a", clientSecret: planted("oidc") };
const ldap = { id: "b", type: "ldap", config: { host: "ldap", bindPW: planted("ldap") } };
const podDefaults = [{ name: "hub", spec: { env: [{ name: "HF_TOKEN", value: planted("hub") }] } }];
const containers = (value) => [
  { name: "katib-ui", args: ["--db-password", planted("argument")], env: [{ name: "OWN", value }] },
];

/** The config, with each secret as `secret` writes it. */
const configOf = (secret) => ({
  ...RELEASE,
  allowUnsafe: ["anyAccount", "sharedStoreKey"],
  crdDescriptions: false,
  images: { pullSecrets: [{ name: "login", dockerConfigJson: secret(docker) }] },
  gateway: { hostname: "ml.example.com", tls: { certificate: "-----BEGIN CERTIFICATE-----", privateKey: secret(PEM) } },
  components: only({
    ...{
      certManager: true,
      istio: true,
      gateway: true,
      oauth2Proxy: true,
      notebooks: true,
      profiles: { profiles: [{ name: "team", owner: "a@example.com", podDefaults }] },
    },
    dex: { users: [{ email: "a@example.com", password: planted("login") }], connectors: [{ id: "a", ...oidc }, ldap] },
    katib: { databasePassword: existing("vault", "password") },
    pipelines: {
      database: { host: "db.example.com", username: "kubeflow", password: secret(ODD) },
      objectStore: {
        host: "s3.example.com",
        bucket: "runs",
        accessKey: secret(planted("id")),
        secretKey: planted("key"),
      },
    },
  }),
  patches: [
    {
      target: { kind: "Deployment", name: "katib-ui" },
      patch: { spec: { template: { spec: { containers: containers(secret(planted("patch"))) } } } },
    },
  ],
});
const asStackFile = (config) => ({
  config: Object.fromEntries(Object.entries(config).map(([key, value]) => [`kubeflow:${key}`, value])),
});

/** A cluster that holds the platform, and one pod that repeats every secret in its log, its status and an event. */
async function leakyCluster() {
  const { blueprint, bindings } = composePlatform(
    configOf((value) => value),
    "test",
  );
  const values = new Map<string, unknown>([...bindings].map(([name, { value }]) => [name, value]));
  blueprint.credentials.forEach(({ name, type }, at) =>
    values.set(
      type === "login" ? `${name}.hash` : name,
      type === "login" ? hashSync("a", 4) : planted(`generated${at}`),
    ),
  );
  const stored = (object) => {
    const { stringData = {}, ...rest } = object;
    const annotations = {
      ...object.metadata.annotations,
      "kubectl.kubernetes.io/last-applied-configuration": JSON.stringify(stringData),
    };
    const data = {
      ...object.data,
      ...Object.fromEntries(Object.entries<string>(stringData).map(([key, value]) => [key, btoa(value)])),
    };
    return object.kind === "Secret" ? { ...rest, metadata: { ...object.metadata, annotations }, data } : object;
  };
  const others = [
    core("Secret", "kubeflow/vault", { stringData: { password: planted("existing") } }),
    core("Secret", "team/mlpipeline-minio-artifact", { stringData: { secretkey: planted("profile") } }),
  ];
  const objects = [...fillAll(ownObjects(blueprint), values), ...others].map(stored);
  const secrets = [
    ...values.values(),
    ...["existing", "profile", "registry", "patch", "verify", "hub", "argument"].map(planted),
  ] as string[];
  const spelt = secrets.flatMap((each) => [each, btoa(each), encodeURIComponent(each), JSON.stringify(each)]);
  const issued = [
    `Authorization: Bearer ${planted("bearer")}`,
    `eyJhbGciOiJub25lIn0.${planted("jwt")}.c2ln`,
    `Cookie: oauth2_proxy_kubeflow=${planted("cookie")}`,
    `GET /oauth2/callback?code=${planted("code")}`,
    `api_key=${planted("api")} {"refresh_token":"${planted("refresh")}"}`,
    `mysql://root:${planted("url")}@db/a`,
  ];
  const leak = ["it started", ...spelt, ...issued].join("\n");
  const { template } = objects.find(({ kind, metadata }) => kind === "Deployment" && metadata.name === "katib-ui").spec;
  const containerStatuses = [{ name: "katib-ui", restartCount: 1, lastState: { terminated: { message: leak } } }];
  const pod = core("Pod", "kubeflow/katib-ui-1", {
    metadata: { ...template.metadata, uid: "1" },
    spec: template.spec,
    status: { containerStatuses },
    log: leak,
  });
  const involvedObject = { kind: "Pod", namespace: "kubeflow", name: "katib-ui-1", uid: "1" };
  const event = core("Event", "kubeflow/e", { involvedObject, type: "Warning", reason: "BackOff", message: leak });
  const users = core("Pod", "team/notebook", {
    spec: template.spec,
    status: { containerStatuses },
    log: "a user's work",
  });
  return { secrets: spelt, ...(await fakeCluster(...objects, pod, event, users)) };
}

async function bundleOf(kubeconfig, config) {
  const cwd = folderOf({ kubeconfig });
  const args = ["status", "--config", fileOf(config), "--kubeconfig", "kubeconfig", "--bundle", "bundle.tgz"];
  const { stderr } = await command(args, { cwd, env: { KUBEFLOW_PASSWORD: planted("verify") } });
  if (!existsSync(join(cwd, "bundle.tgz"))) return { stderr };
  extract({ cwd, file: join(cwd, "bundle.tgz"), sync: true });
  const files = filesBelow(join(cwd, "kubeflow-bundle"), ".");
  return {
    stderr,
    files: Object.fromEntries(files.map((path) => [path, readFileSync(join(cwd, "kubeflow-bundle", path), "utf8")])),
  };
}

describe.skipIf(!HAS_UPSTREAM)("status --bundle", () => {
  test("has what could be read, and names the rest", async () => {
    const { kubeconfig, forbidden } = await fakeCluster(core("ConfigMap", "default/c"));
    forbidden.push(/\/(events|nodes)$/);
    const overlays = { own: { objects: [core("ConfigMap", "default/c")] } };
    const { files = {}, stderr } = await bundleOf(kubeconfig, { ...RELEASE, components: only({}), overlays });
    expect(files["unread.txt"], stderr).toBe("Events in default: it is forbidden\nNodes: it is forbidden\n");
    expect(files["objects.yaml"]).toContain("kind: ConfigMap");
  });

  test("holds what a report needs and none of the planted secrets, even those that only Pulumi can decrypt", async () => {
    const { kubeconfig, secrets } = await leakyCluster();
    const { files = {}, stderr } = await bundleOf(kubeconfig, asStackFile(configOf(() => ({ secure: "v1:abc" }))));
    const logs = "logs/kubeflow/katib-ui-1/katib-ui";
    expect(Object.keys(files).sort(), stderr).toEqual([
      "events.yaml",
      `${logs}.log`,
      `${logs}.previous.log`,
      "objects.yaml",
      "pods.yaml",
      "status.yaml",
      "versions.yaml",
    ]);
    expect(files[`${logs}.log`]).toMatch(/^it started\n\[secret\]/);
    expect(files["events.yaml"]).toContain("BackOff");
    expect(files["objects.yaml"]).toContain("name: katib-ui\n  namespace: kubeflow");
    expect(files["versions.yaml"]).toContain("kubernetes: v1.34.0");
    const all = Object.values(files).join("\n");
    expect(all.split("\n").filter((line) => line.includes(MARK))).toEqual([]);
    expect(secrets.filter((secret) => all.includes(secret))).toEqual([]);
  });

  test("is not written if the Secrets cannot be read", async () => {
    const { kubeconfig, forbidden } = await leakyCluster();
    forbidden.push(/secrets\/vault$/);
    expect(
      await bundleOf(
        kubeconfig,
        configOf((value) => value),
      ),
    ).toEqual({ stderr: expect.stringContaining("Secrets cannot be read") });
  });
});
