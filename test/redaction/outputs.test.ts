import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import * as kf from "../../src";
import { ownObjects } from "../../src/blueprint/blueprint";
import { Cluster } from "../../src/cluster/cluster";
import { connect } from "../../src/cluster/connection";
import { lastLogLines } from "../../src/cluster/diagnose";
import { composePlatform } from "../../src/components/kubeflow/blueprint";
import { secretOutputsOf } from "../../src/engine/decide/writing";
import { forPulumi } from "../../src/engine/outputs";
import { annotate, formatPath, idOf } from "../../src/manifest";
import { Redactor } from "../../src/redaction";
import { PlainCredentials } from "../../src/report/credentials";
import { fakeCluster } from "../support/fake-cluster";
import { isSecretValue, underMocks } from "../support/mocks";
import { core, deployment, namespace, object } from "../support/objects";
import { command, fileOf, folderOf, succeed } from "../support/run";
import { HAS_UPSTREAM, only, RELEASE } from "../support/upstream";

const COPIES = ["kubectl.kubernetes.io", "metacontroller.k8s.io"].map((each) => `${each}/last-applied-configuration`);

/** Objects as a user exports them from a cluster. Every credential in them has `pl4nted` in it. */
function objectsOf(version = "") {
  const [stored, token, flag, url, file] = ["stored", "token", "flag", "url", "file"].map(
    (name) => `pl4nted-${name}X${version}`,
  );
  const annotations = Object.fromEntries(COPIES.map((key) => [key, JSON.stringify({ data: { a: stored } })]));
  const env = [
    { name: "HF_TOKEN", value: token },
    { name: "AGAIN", value: token },
    { name: "DATABASE", value: `mysql://app:${url}@db${version}/runs` },
    { name: "MODE", value: `fast${version}` },
  ];
  return [
    namespace("a"),
    core("Secret", "a/s", { metadata: { annotations }, stringData: { a: stored } }),
    core("ConfigMap", "a/c", { data: { "app.yaml": `size: 1${version}\npassword: ${file}\n` } }),
    deployment("a/app", {
      containers: [{ name: "main", image: "example.com/main:1", args: ["--password", flag], env }],
    }),
  ];
}
const configOf = (version?, rest = {}) =>
  fileOf({ components: only({}), overlays: { own: { objects: objectsOf(version) } }, ...rest });

describe("credentials that a user wrote outside a Secret's data", () => {
  test("are hidden by render, and shown with --secrets", async () => {
    const { output, stdout, stderr } = await succeed(command(["render", "--config", configOf()]));
    expect(output).not.toMatch(/pl4nted|last-applied/);
    expect(stdout).toContain("mysql://app:((kubeflow:hidden))@db/runs");
    expect(stderr).toContain("5 credentials outside Secrets are hidden");
    expect((await command(["render", "--secrets", "--config", configOf()])).stdout).toContain("pl4nted-tokenX");
  });

  test("go into waves only by choice", async () => {
    const out = folderOf();
    const { status, output } = await command(["render", "--out", out, "--config", configOf()]);
    expect([status, readdirSync(out)]).toEqual([1, []]);
    expect(output).toContain(
      "overlays.own.objects[3]: in Deployment/a/app, spec.template.spec.containers[0].env[0].value",
    );
    expect(output).not.toContain("pl4nted");
    await succeed(command(["render", "--out", out, "--config", configOf("", { allowUnsafe: ["plainCredentials"] })]));
  });

  test("are hidden by diff, which still says that they change", async () => {
    const { stdout } = await succeed(command(["diff", "--json", configOf(), configOf("2")]));
    expect(stdout).not.toMatch(/pl4nted|last-applied/);
    const container = "spec.template.spec.containers.main";
    expect(JSON.parse(stdout).changes.flatMap(({ lines }) => lines)).toEqual(
      expect.arrayContaining([
        `! ${container}.env.HF_TOKEN.value: (secret)`,
        `+ ${container}.env.DATABASE.value: "mysql://app:[secret]@db2/runs"`,
        `+ ${container}.env.MODE.value: "fast2"`,
        "+   size: 12",
      ]),
    );
  });

  test("are hidden by status, where a message of the cluster repeats them", async () => {
    const job = object("batch/v1", "Job", "a/job", {
      spec: { template: { spec: { ...deployment("a/job").spec.template.spec, restartPolicy: "Never" } } },
      status: { conditions: [{ type: "Failed", status: "True", message: "no pl4nted-storedX pl4nted-flagX" }] },
    });
    const config = fileOf({ components: only({}), overlays: { own: { objects: [...objectsOf(), job] } } });
    const { kubeconfig } = await fakeCluster(namespace("a"), job);
    const { output } = await command(["status", "--config", config, "--kubeconfig", fileOf(kubeconfig)]);
    expect(output).toContain("no [secret] [secret]");
  });

  test("are secrets to Pulumi, and the fields beside them are not", async () => {
    const { objects, find } = await underMocks(() => new kf.Overlay("own", { objects: objectsOf() }));
    const plain = JSON.stringify(objects, (_, value) => (isSecretValue(value) ? "encrypted" : value));
    expect(plain).not.toMatch(/pl4nted|last-applied/);
    expect(find("Deployment/a/app").inputs.spec.template.spec.containers[0].env[3].value).toBe("fast");
  });
});

test.each(COPIES)("the state encrypts a live object's %s if that holds a credential", (key) => {
  const [, secret, , app] = objectsOf();
  const live = (copied) => ({ ...app, metadata: { name: "a", annotations: { [key]: JSON.stringify(copied) } } });
  expect(secretOutputsOf(secret, live({}))).toEqual(["data", "stringData", "metadata"]);
  expect(secretOutputsOf(deployment("a/app"), live(app))).toEqual(["metadata"]);
  expect(secretOutputsOf(deployment("a/app"), live(deployment("a/app")))).toBeUndefined();
});

test("an error that the library did not expect reaches Pulumi with no credential", () => {
  const error: any = forPulumi(Object.assign(new Error("got api_key=pl4nted1"), { reply: { password: "pl4nted2" } }));
  expect([error.message, error.stack.includes("pl4nted"), error.reply]).toEqual([
    "got api_key=[secret]",
    false,
    undefined,
  ]);
});

describe("a log that `up` or `verify` quotes", () => {
  const password = "p@ss/w0rd&x";
  const env = [
    { name: "HF_TOKEN", value: "pl4nted-Token" },
    { name: "DB", valueFrom: { secretKeyRef: { name: "s", key: "a" } } },
  ];
  const pod = core("Pod", "a/app", {
    spec: { containers: [{ name: "main", env }] },
    status: { containerStatuses: [{ name: "main", state: { running: {} } }] },
    log: `cannot use ${encodeURIComponent(password)} or pl4nted-Token\n`,
  });
  const quoted = async (...forbidden) => {
    const fake = await fakeCluster(pod, core("Secret", "a/s", { data: { a: btoa(password) } }));
    fake.forbidden.push(...forbidden);
    return (await lastLogLines(new Cluster(await connect({ kubeconfig: fake.kubeconfig })), [pod])).join("\n");
  };

  test("holds nothing of its pod's variables and Secrets", async () =>
    expect(await quoted()).toBe("Last log lines of main:\n  cannot use [secret] or [secret]"));

  test("is left out if those Secrets cannot be read", async () =>
    expect(await quoted(/secrets/)).toMatch(/^The log of main is not quoted.*forbidden$/));
});

test.skipIf(!HAS_UPSTREAM).each(["all-in-one", "batch", "pipelines", "kserve"])(
  "nothing that the preset %s ships is taken for a credential, even where the user has changed every object",
  (preset) => {
    const transform = (each) => annotate(each, { a: "b" });
    const composed = composePlatform({ ...RELEASE, preset, transform }, "test");
    const plain = new PlainCredentials(composed);
    const found = ownObjects(composed.blueprint).flatMap((object) =>
      plain.pathsIn(object).map((path) => `${idOf(object)} ${formatPath(path)}`),
    );
    expect(found).toEqual([]);
  },
);

test("a filter that a warning asks a mesh's owner to copy is printed whole", () => {
  const files = readdirSync("src/components", { recursive: true, encoding: "utf8" }).filter((file) =>
    file.endsWith(".lua"),
  );
  const filters = files.map((file) => readFileSync(`src/components/${file}`, "utf8"));
  expect(filters.length).toBeGreaterThan(0);
  expect(filters.map((filter) => new Redactor().text(filter))).toEqual(filters);
});
