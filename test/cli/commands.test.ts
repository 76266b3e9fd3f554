import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parseAllDocuments, stringify } from "yaml";
import { ownObjects } from "../../src/blueprint/blueprint";
import { inFolder, load } from "../../src/cli/command";
import { idOf } from "../../src/manifest";
import { releaseOfExport } from "../../src/report/export";
import { COMMAND } from "../../stacks/local/mirror";
import { fakeCluster } from "../support/fake-cluster";
import { core, definition, deployment, namespace, object, widget } from "../support/objects";
import { command, fileOf, folderOf, run, succeed } from "../support/run";
import { only } from "../support/upstream";

const secret = (value) => core("Secret", "a/s", { stringData: { token: value } });
const app = deployment("a/app", { volumes: [{ secret: { secretName: "s" } }] });
const objects = [widget("a/w"), definition(), namespace("a"), secret("hunter2"), app];
const configOf = (own, rest = {}) => fileOf({ components: only({}), overlays: { own: { objects: own } }, ...rest });
const output = async (...args) => (await succeed(command(args))).stdout;

test.each([
  [["rendr"], 'Did you mean "render"?'],
  [["plan", "--confg", "x"], "Usage: pulumi-kubeflow plan"],
  [["lock"], "Usage: pulumi-kubeflow lock REF"],
  [["lock", "--overlay", "src"], "Nothing names the release to pin"],
])("%j is a usage error", async (args, message) =>
  expect(await command(args)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) }),
);

test("bad settings give a message and no stack", async () => {
  expect(await command(["render", "--config", fileOf("release: 26.10\n")])).toMatchObject({
    status: 1,
    stdout: "",
    stderr: expect.stringMatching(/^release: no lock ships for "26.10"[^]*instead.\n$/),
  });
});

test("a config that comes through a pipe is not taken for an empty one", async () => {
  const script = 'echo "prest: trainer" | "$0" "$1" plan --config /dev/stdin';
  const { status, stderr } = await run(["sh", "-c", script, process.execPath, COMMAND]);
  expect([status, stderr]).toEqual([1, expect.stringContaining('Did you mean "preset"?')]);
});

test("plan --json lists objects in an order that can be applied", async () => {
  const plan = JSON.parse(await output("plan", "--json", "--config", configOf(objects)));
  expect(plan.objects.at(-1)).toMatchObject({
    id: "Deployment/a/app",
    component: "overlays.own",
    needs: [{ id: "Secret/a/s", reason: "is what it mounts" }],
  });
});

test("with no --config, a command reads the folder's one stack file that has settings, and never guesses between two", async () => {
  const config = { "kubeflow:components": only({}), "kubeflow:overlays": { own: { objects: [namespace("a")] } } };
  const files = { "Pulumi.dev.yaml": { config }, "Pulumi.other.yaml": { config: { "aws:region": "eu-west-1" } } };
  const { stdout, stderr } = await succeed(command(["plan", "--json"], { cwd: folderOf(files) }));
  expect([JSON.parse(stdout).objects.map(({ id }) => id), stderr]).toEqual([
    ["Namespace/a"],
    expect.stringMatching(/^Reading Pulumi.dev.yaml.\n.*Pulumi.dev.yaml names no release, so this is for Kubeflow /),
  ]);
  expect(await command(["status"], { cwd: folderOf({ ...files, "Pulumi.prod.yaml": { config } }) })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("Pulumi.dev.yaml and Pulumi.prod.yaml. Choose one with --config."),
  });
});

describe("in a Pulumi project", () => {
  const project = (config) => ({ name: "ml", runtime: "nodejs", stackConfigDir: "stacks", config });
  const inherited = {
    "kubeflow:components": { value: only({}) },
    "kubeflow:overlays": { value: { own: { objects: [namespace("inherited")] } } },
    "kubernetes:context": "nowhere",
  };
  const planIn = async (files, below = ".") => {
    const { stdout, stderr } = await command(["plan", "--json"], { cwd: join(folderOf(files), below) });
    return [stdout && JSON.parse(stdout).objects.map(({ id }) => id), stderr.split("\n")[0]];
  };

  test("a command reads what Pulumi would, from any folder", async () => {
    const stack = { config: { "kubeflow:overlays": { own: { path: "own.yaml" } } } };
    const files = { "Pulumi.yaml": project(inherited), "own.yaml": namespace("own"), "docs/a.md": "" };
    expect(await planIn(files)).toEqual([["Namespace/inherited"], "Reading Pulumi.yaml."]);
    expect(await planIn({ ...files, "stacks/Pulumi.dev.yaml": stack }, "docs")).toEqual([
      ["Namespace/own"],
      "Reading ../stacks/Pulumi.dev.yaml.",
    ]);
  });

  test("paths start from the program's folder, each time that they are read", async () => {
    const cluster = await fakeCluster();
    const config = {
      ...inherited,
      "kubeflow:overlays": { value: { own: { path: "own.yaml" } } },
      "kubernetes:context": "c",
      "kubernetes:kubeconfig": "kubeconfig",
    };
    const cwd = folderOf({
      "Pulumi.yaml": `${stringify({ name: "ml", main: "src/index.ts", config })}  fileMode: 0644\n`,
      "src/own.yaml": namespace("own"),
      "src/kubeconfig": cluster.kubeconfig,
    });
    expect((await command(["status"], { cwd })).stdout).toContain("Namespace/own is missing");
    const { blueprint } = inFolder(cwd, () => load(undefined));
    expect(ownObjects(blueprint.copy().copy()).map(idOf)).toEqual(["Namespace/own"]);
  });

  test("the project's context is not passed over for the ambient one", async () => {
    const cluster = await fakeCluster();
    const cwd = folderOf({ "Pulumi.yaml": project(inherited), "stacks/Pulumi.dev.yaml": "" });
    const env = { KUBECONFIG: fileOf(cluster.kubeconfig) };
    expect((await command(["status"], { cwd, env })).stderr).toContain("nowhere");
    expect(cluster.requests).toEqual([]);
    expect((await command(["status", "--context", "c"], { cwd, env })).stderr).toContain("Using the cluster at http");
  });

  test("settings under another prefix are not taken for the defaults", async () => {
    const cwd = folderOf({
      "Pulumi.yaml": project({}),
      "stacks/Pulumi.dev.yaml": { config: { "ml:preset": "trainer" } },
    });
    expect(await command(["plan"], { cwd })).toMatchObject({ status: 1, stderr: expect.stringContaining("ml:preset") });
  });
});

test("status lists what users put in the platform's namespace, and not its own ReplicaSets", async () => {
  const marked = { annotations: { "pulumi-kubeflow/owner": "a/b/c" } };
  const copy = object("apps/v1", "ReplicaSet", "a/app-1", {
    metadata: { ...marked, ownerReferences: [{ kind: "Deployment", name: "app" }] },
  });
  const cluster = await fakeCluster(namespace("a"), copy, core("ConfigMap", "a/notes"));
  const args = ["status", "--json", "--config", configOf([namespace("a")]), "--kubeconfig", fileOf(cluster.kubeconfig)];
  const { stdout } = await command(args);
  expect(JSON.parse(stdout).usersObjects.map(({ id }) => id)).toEqual(["ConfigMap/a/notes"]);
});

test("status sends as many requests for 30 namespaces as for 3", async () => {
  const sentFor = async (length) => {
    const own = Array.from({ length }, (_, at) => namespace(`team-${at}`));
    const cluster = await fakeCluster(...own, core("ConfigMap", "team-1/notes"), core("ConfigMap", "default/other"));
    const stdout = await output(
      "status",
      "--json",
      "--config",
      configOf(own),
      "--kubeconfig",
      fileOf(cluster.kubeconfig),
    );
    expect(JSON.parse(stdout).usersObjects.map(({ id }) => id)).toEqual(["ConfigMap/team-1/notes"]);
    return cluster.requests.length;
  };
  expect(await sentFor(30)).toBe(await sentFor(3));
});

describe("render --out", () => {
  const read = (folder, file) =>
    parseAllDocuments(readFileSync(join(folder, file), "utf8")).map((document) => document.toJS());

  test("writes waves for kubectl, Argo CD and Flux, with Secrets only when asked", async () => {
    const [config, out] = [configOf(objects), folderOf()];
    expect(await output("render", "--config", config, "--out", out)).toContain("Secret/a/s: token");
    const everything = async () => (await succeed(run(["kustomize", "build", out]))).stdout;
    expect(await everything()).not.toMatch(/kind: Secret|hunter2/);
    expect(read(out, "wave-02/objects.yaml")[0].metadata.annotations["argocd.argoproj.io/sync-wave"]).toBe("2");
    expect(read(out, "flux/kustomizations.yaml").map(({ spec }) => spec.dependsOn?.[0].name)).toEqual([
      undefined,
      "kubeflow-wave-00",
      "kubeflow-wave-01",
      "kubeflow-wave-02",
    ]);
    await output("render", "--config", config, "--out", out, "--secrets");
    expect(await everything()).toContain("token: hunter2");
  });

  test("keeps the release of the earlier export, until the config names another", async () => {
    const out = folderOf();
    const record = join(out, "release.txt");
    const again = async (rest = {}) => {
      const { stderr } = await command(["render", "--config", configOf([namespace("a")], rest), "--out", out]);
      return [readFileSync(record, "utf8").trim(), stderr];
    };
    expect(await again({ release: "26.03.1" })).toEqual(["26.03.1", ""]);
    expect(await again()).toEqual(["26.03.1", expect.stringContaining("The export stays on Kubeflow 26.03.1")]);
    writeFileSync(record, "acme/manifests@main\r\n");
    expect((await again())[1]).toContain('is of "acme/manifests@main"');
    expect(await again({ release: "26.03" })).toEqual(["26.03", ""]);
    rmSync(record);
    expect(releaseOfExport(out, "26.03.1")?.release).toBe("26.03");
  });

  test("leaves a folder of other files alone", async () => {
    const out = folderOf({ "notes.txt": "mine" });
    expect((await command(["render", "--config", configOf(objects), "--out", out])).status).toBe(1);
    expect(readdirSync(out)).toEqual(["notes.txt"]);
  });
});
