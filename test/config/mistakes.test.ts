import { closeSync, openSync } from "node:fs";
import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { kubeflowSchema } from "../../src/components/kubeflow/settings";
import { check } from "../../src/config/check";
import { readConfigFile } from "../../src/config/file";
import { Values } from "../../src/engine/values";
import { parseDocuments } from "../../src/manifest";
import { readLocal } from "../../src/source/local";
import { COMMAND } from "../../stacks/local/mirror";
import { serve } from "../support/fake-platform";
import { core } from "../support/objects";
import { command, fileOf, folderOf } from "../support/run";
import { HAS_UPSTREAM } from "../support/upstream";

const read = (text) => check(kubeflowSchema, readConfigFile(fileOf(text)), "test");
const user = (password) => `components: { dex: { users: [{ email: a@example.com, password: ${password} }] } }`;
const ldap = (field) => `components: { dex: { connectors: [{ id: a, type: ldap, config: { ${field} } }] } }`;
const quota = (amount) => `components: { profiles: { profiles: [{ name: a, owner: a@b.c, quota: { ${amount} } }] } }`;

function messageOf(attempt) {
  try {
    attempt();
  } catch (error) {
    return (error as Error).message;
  }
  throw new Error("It was accepted.");
}

describe("a file as people type it", () => {
  test.each([
    ["components: { katib: { databaseSize: 20 } }", "databaseSize: is less than 1Mi. Write 20Mi or 20Gi."],
    [quota("memory: 512m"), "quota.memory: is less than 1Mi. Write 512Mi"],
    [quota("cpu: 4Gi"), "quota.cpu: has a unit of bytes."],
    [quota("cpus: 4"), 'quota.cpus: limits nothing. Did you mean "cpu"?'],
    [quota("gpu: 1, nvidia.com/gpu: 2"), "is a second spelling of requests.nvidia.com/gpu"],
    [
      `images: { pullSecrets: [{ name: a, dockerConfigJson: ${btoa('{"auths":{}}')} }] }`,
      "If this is base64, decode it.",
    ],
    ["gateway: { hostname: a.example, port: 0443 }", ":1: port: YAML reads a number that starts with 0 as octal."],
    ["components:\n  dex:\n    clientSecret: |\n      abc\n", "clientSecret: ends with a line break"],
    [quota("nvidia.com/GPU: 1"), "Write nvidia.com/gpu."],
    ["proxy: { url: 'http://proxy:99999' }", "proxy.url: must have a port from 1 to 65535."],
    ["config: { myproject:preset: trainer }", "myproject:preset: is not read"],
  ])("%s is refused with its cause", (text, cause) => expect(messageOf(() => read(text))).toContain(cause));

  test.each([
    "components: { oauth2Proxy: { emailDomains: [Example.com] } }",
    "components: { profiles: { admins: ['bo_gmail.com#EXT#@t.onmicrosoft.com', 'auth0|123', josé@example.com] } }",
    "components: { dashboard: { links: [{ text: a, url: 'https://wiki.example.com/a,b/über' }] } }",
    "components: { pipelines: { objectStore: { host: storage.googleapis.com, bucket: my_project_runs } } }",
    "patches: [{ target: { kind: Pod }, patch: { defaultMode: 0644 } }]",
  ])("%s is accepted", (text) => expect(read(text).settings).toBeDefined());

  test.each([
    "components: { dex: { users: [{ email: a@example.com, password:SEKRET }] } }",
    "components: { dex: { users: [{ email: a@example.com, password=SEKRET }] } }",
    "components: { dex: { users: [{ email: a@example.com, password SEKRET }] } }",
    "scheduling: { nodeSelector: { token:SEKRET } }",
  ])("%s is refused without its value", (text) =>
    expect(messageOf(() => read(text))).toMatch(/^(?![^]*SEKRET)[^]*(password|token).…/),
  );

  test("an overlay's hidden files are passed over, and an ending in capitals is read", () => {
    const names = [".ipynb_checkpoints/a.yaml", "._a.yaml", "B.YAML"];
    const folder = folderOf(Object.fromEntries(names.map((name) => [name, core("ConfigMap", name.at(0)!)])));
    expect(readLocal(folder, "path").objects.map(({ object }) => object.metadata.name)).toEqual(["B"]);
  });

  const chain = (count, link) =>
    Array.from({ length: count }, (_, at) => `a${at + 1}: &a${at + 1} ${link(`*a${at}`)}`).join("\n");
  test.each([
    ["characters", `a0: &a0 ${"x".repeat(100_000)}\n${chain(3, (alias) => `[${Array(10).fill(alias)}]`)}`],
    ["deep", `a0: &a0 x\n${chain(300, (alias) => `[${alias}]`)}`],
  ])("aliases past the limit in %s are refused", (unit, text) =>
    expect(() => parseDocuments(text, "a")[0].toData()).toThrow(`${unit}, which is the limit`),
  );

  test("and so they are in a kustomize folder, before kustomize reads them", () => {
    const bomb = `a0: &a0 x\n${chain(7, (alias) => `[${Array(9).fill(alias)}]`)}`;
    const folder = folderOf({ "kustomization.yaml": { resources: ["a.yaml"] }, "a.yaml": bomb });
    expect(() => readLocal(folder, "path")).toThrow(/a\.yaml:\d+: its aliases/);
  });
});

describe("a secret", () => {
  test.each([user("ab,s3cret"), user("{s3cret}"), ldap("bindPW: ab,s3cret"), ldap("bindPW: 53387")])(
    "in %s is refused, and not quoted",
    (text) => {
      expect(messageOf(() => read(text))).toMatch(/(password|bindPW): .*in quotes/);
      expect(messageOf(() => read(text))).not.toMatch(/s3cret|53387/);
    },
  );

  test.each(["bindPw", "adminPassword", "apiToken"])("of a connector is hidden under the key %s", (key) =>
    expect(JSON.stringify(read(ldap(`${key}: s3cret`)).settings)).not.toContain("s3cret"),
  );

  test("of a generator that fails is not quoted", () => {
    const secretGenerator = [{ name: "a", literals: ["key=s3cret", "s3cret"] }];
    const message = messageOf(() => readLocal(folderOf({ "kustomization.yaml": { secretGenerator } }), "path"));
    expect(message).toContain("KEY=VALUE");
    expect(message).not.toContain("s3cret");
  });

  test("of several lines is hidden in an indented log", () => {
    const values = new Values([]);
    values.redactor.add("first line\nsecond line");
    expect(values.redactor.text("  first line\n  second line")).toBe("  [secret]\n  [secret]");
  });
});

describe.skipIf(!HAS_UPSTREAM)("a command", () => {
  const small = { "kubeflow:preset": "trainer" };
  const kubeconfigOf = (servers) =>
    fileOf({
      "current-context": Object.keys(servers)[0],
      clusters: Object.entries(servers).map(([name, server]) => ({ name, cluster: { server } })),
      contexts: Object.keys(servers).map((name) => ({ name, context: { cluster: name } })),
    });

  test.each(["doctor", "status", "verify"])(
    "%s goes to the stack's cluster, and names a sign-in page there",
    async (name) => {
      const [ambient, stack] = [await serve(() => [500, {}]), await serve(() => [200, "<h1>Sign in</h1>"])];
      const config = {
        ...small,
        "kubernetes:kubeconfig": kubeconfigOf({ ambient, stack }),
        "kubernetes:context": "stack",
      };
      const { status, stderr } = await command([name, "--config", fileOf({ config })], {
        env: { KUBECONFIG: kubeconfigOf({ ambient }) },
      });
      expect(stderr).toContain(`The cluster at ${stack} cannot be read: it answers with a web page`);
      expect(status).toBe(1);
    },
  );

  test.each(["render", "images"])("%s names an encrypted registry", async (name) => {
    const config = { ...small, "kubeflow:images": { registry: { secure: "v1:abc" } } };
    const result = await command([name, "--config", fileOf({ config })]);
    expect(result).toMatchObject({
      status: 1,
      stdout: "",
      stderr: expect.stringContaining("images.registry: is encrypted"),
    });
  });

  test.each([["diff", "a.yaml"], ["fetch"]])("%s with too little is bad usage", async (...args) =>
    expect((await command(args)).status).toBe(2),
  );

  test.runIf(process.platform === "linux")("says so when its output does not fit on the disk", () => {
    const full = openSync("/dev/full", "w");
    const { status, stderr } = spawnSync(process.execPath, [COMMAND, "--help"], { stdio: ["ignore", full, "pipe"] });
    closeSync(full);
    expect([status, String(stderr)]).toEqual([1, expect.stringContaining("ENOSPC")]);
  });
});
