// Checkouts and users' overlays, on hand-made repositories and a web server of the test's own.
import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { loadAll } from "js-yaml";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { findHelm } from "../rig/programs";
import { compare, kustomizeBuild } from "../support/fidelity";
import { KNOWN, KNOWN_FILES } from "../support/forks";
import { core, deployment, namespace } from "../support/objects";
import { command, fileOf, folderOf, succeed, writeFiles } from "../support/run";

let env, server, served, requests;
const tool = (args, extra = {}, cwd = undefined) => command(args, { env: { ...env, ...extra }, cwd });
const render = (config, extra = {}) => tool(["render", "--secrets", "--config", fileOf(config)], extra);
const objectsOf = async (config, extra = {}): Promise<any[]> => loadAll((await succeed(render(config, extra))).stdout);
const ofShipped = () => ["--config", fileOf({ release: "26.03" })];
const urlOf = (path) => `http://127.0.0.1:${server.address().port}/${path}`;

async function lockOf(...args) {
  const lock = join(folderOf(), "lock.json");
  await succeed(tool(["lock", ...args, "--out", lock]));
  return lock;
}

function repositoryOf(files, folder = folderOf()) {
  writeFiles(folder, files);
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
  for (const args of [
    ["init", "-b", "main"],
    ["add", "."],
    ["commit", "-m", "files"],
  ])
    execFileSync("git", [...identity, ...args], { cwd: folder, stdio: "pipe" });
  return folder;
}

beforeAll(async () => {
  server = createServer((request, response) => (requests++, response.end(JSON.stringify(served))));
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
});
afterAll(() => server?.close());
beforeEach(() => {
  const noProxy = { HTTP_PROXY: "", http_proxy: "" };
  env = { ...noProxy, KUBEFLOW_MIRROR: "", KUBEFLOW_GITHUB_URL: "file:///no-download", KUBEFLOW_CACHE: folderOf() };
  [served, requests] = [core("ConfigMap", "default/served", { data: { version: "1" } }), 0];
});

const shop = deployment("shop/shop", { volumes: [{ name: "code", configMap: { name: "code" } }] });
const FORK = {
  ...KNOWN_FILES,
  "deploy/prod/kustomization.yaml": {
    resources: ["../../apps/shop", "../../apps/base", `../../${KNOWN}`, "extra.yaml"],
    components: ["../../parts/more"],
    images: [{ name: "example.com/main", newTag: "2" }],
    patches: [
      { target: { kind: "Deployment" }, patch: '[{"op":"add","path":"/metadata/annotations","value":{"a":"b"}}]' },
    ],
    secretGenerator: [{ name: "token", namespace: "shop", envs: ["secret.env"] }],
    replacements: [
      {
        source: { name: "extra", fieldPath: "data.size" },
        targets: [{ select: { name: "more" }, fieldPaths: ["data.size"] }],
      },
    ],
    generators: ["generator.yaml"],
  },
  "deploy/prod/extra.yaml": core("ConfigMap", "shop/extra", { data: { size: "large" } }),
  "deploy/prod/secret.env": "token=hunter2\n",
  "deploy/prod/generator.yaml": {
    ...{ apiVersion: "builtin", kind: "ConfigMapGenerator", metadata: { name: "made", namespace: "shop" } },
    files: ["notes.txt"],
  },
  "deploy/prod/notes.txt": "notes",
  "parts/more/kustomization.yaml": {
    apiVersion: "kustomize.config.k8s.io/v1alpha1",
    kind: "Component",
    resources: ["more.yaml"],
  },
  "parts/more/more.yaml": core("ConfigMap", "shop/more", { data: { size: "small" } }),
  "apps/shop/kustomization.yaml": { resources: ["shop.yaml"] },
  "apps/shop/shop.yaml": shop,
  "apps/base/kustomization.yaml": {
    resources: ["namespace.yaml"],
    configMapGenerator: [{ name: "code", namespace: "shop", literals: ["run=true"] }],
  },
  "apps/base/namespace.yaml": namespace("shop"),
};

describe("a checkout", () => {
  let fork, lock;
  beforeEach(async () => {
    fork = folderOf(FORK);
    lock = await lockOf("--path", fork, "--entry", "./deploy/prod/");
  });

  test("with components, patches, images, replacements and generators renders as kustomize builds it", async () => {
    const ours = await objectsOf({ lock });
    expect(ours).toHaveLength(7);
    expect(compare(kustomizeBuild(join(fork, "deploy/prod")), ours)).toMatchObject({
      lost: [],
      added: [],
      unlisted: [],
    });
  });

  test("leaves no secret in the cache or the lock, and is not built twice", async () => {
    const cached = readdirSync(env.KUBEFLOW_CACHE, { recursive: true, withFileTypes: true }).filter((each) =>
      each.isFile(),
    );
    expect(cached).toHaveLength(1);
    for (const file of [lock, join(cached[0].parentPath, cached[0].name)])
      expect(readFileSync(file, "utf8")).not.toMatch(new RegExp(`hunter2|${btoa("hunter2")}`));
    expect(await objectsOf({ lock }, { PATH: "" })).toHaveLength(7);
  });

  test("that has changed since it was locked is refused by file", async () => {
    writeFiles(fork, { "apps/shop/shop.yaml": deployment("shop/other") });
    expect((await render({ lock })).stderr).toMatch(
      /apps\/shop\/shop.yaml has changed since it was locked[^]*lock --path/,
    );
  });

  test("moves together with its lock", async () => {
    await succeed(tool(["lock", "--path", ".", "--entry", "deploy/prod", "--out", "locks/a.json"], {}, fork));
    const moved = folderOf();
    cpSync(fork, moved, { recursive: true });
    rmSync(fork, { recursive: true });
    expect(await objectsOf({ lock: join(moved, "locks/a.json") })).toHaveLength(7);
  });

  test.each([
    [(path) => ["--path", path], /has no example\/kustomization.yaml[^]*Give --entry/],
    [(path) => ["--path", join(path, "none")], /--path: .* does not exist/],
    [(path) => ["--path", path, "--entry", "../a"], /--entry: ..\/a is not inside/],
    [
      (path) => ["--path", join(path, "deploy"), "--entry", "prod"],
      /outside its repository[^]*a folder that holds both/,
    ],
    [(path) => ["v1", "--path", path], /takes no REF/],
    [
      () => ["--path", folderOf({ "example/kustomization.yaml": { patches: { path: "a" } } })],
      /`patches` must be a list/,
    ],
    [() => [], /Give a REF or --path/],
  ])("that is named wrongly is refused with %$", async (args, message) => {
    const { status, stderr } = await tool(["lock", ...args(fork)]);
    expect(stderr).toMatch(message);
    expect(status).not.toBe(0);
  });
});

describe("remote bases that are not on GitHub", () => {
  const base = (version) => ({
    "base/kustomization.yaml": { resources: ["a.yaml"] },
    "base/a.yaml": core("ConfigMap", "default/cloned", { data: { version } }),
  });
  const empty = {
    ...KNOWN_FILES,
    "example/kustomization.yaml": { resources: ["a.yaml", `../${KNOWN}`] },
    "example/a.yaml": namespace("a"),
  };
  const versions = async (config, extra = {}) =>
    (await objectsOf(config, extra)).flatMap(({ data }) => data?.version ?? []);
  let repository, resources;
  beforeEach(() => {
    repository = repositoryOf(base("1"));
    resources = [`file://${repository}//base?ref=main`, urlOf("all.yaml?token=hunter2")];
  });

  const ways = {
    async "a fork"() {
      return {
        lock: await lockOf(
          "--path",
          folderOf({ ...KNOWN_FILES, "example/kustomization.yaml": { resources: [...resources, `../${KNOWN}`] } }),
        ),
      };
    },
    async "an overlay"() {
      const path = join(
        folderOf({
          "own/kustomization.yaml": { resources: ["../shared"] },
          "shared/kustomization.yaml": { resources },
        }),
        "own",
      );
      const config = { lock: await lockOf("--path", folderOf(empty)), overlays: { own: { path } } };
      return { ...config, lock: await lockOf("--config", fileOf(config)) };
    },
  };

  test.each(Object.keys(ways))("of %s are locked, cached and served from a mirror", async (way) => {
    const config = await ways[way]();
    expect(readFileSync(config.lock, "utf8")).not.toContain("hunter2");
    repositoryOf(base("2"), repository);
    expect(await versions(config, { KUBEFLOW_CACHE: folderOf() })).toEqual(["1", "1"]);

    served.data.version = "2";
    const { stderr } = await render(config, { KUBEFLOW_CACHE: folderOf() });
    expect(stderr).toMatch(/all.yaml of .* is altered or truncated in the download/);

    const mirror = folderOf();
    rmSync(repository, { recursive: true });
    requests = 0;
    await succeed(tool(["fetch", "--config", fileOf(config), "--out", mirror]));
    expect(await versions(config)).toEqual(["1", "1"]);
    expect(await versions(config, { KUBEFLOW_CACHE: folderOf(), KUBEFLOW_MIRROR: mirror })).toEqual(["1", "1"]);
    expect(requests).toBe(0);
  });

  test("are added to the lock that is there, which keeps its release and its other pins", async () => {
    const lock = await lockOf("--path", folderOf(empty));
    const before = JSON.parse(readFileSync(lock, "utf8"));
    for (const base of resources)
      await succeed(
        tool(["lock", "--overlay", folderOf({ "kustomization.yaml": { resources: [base] } }), "--out", lock]),
      );
    const { overlays, ...rest } = JSON.parse(readFileSync(lock, "utf8"));
    expect(rest).toEqual(before);
    expect(overlays).toHaveLength(2);
  });

  test("are fetched with git when an overlay names GitHub over SSH", async () => {
    const config = {
      COUNT: "1",
      KEY_0: `url.file://${repository}.insteadOf`,
      VALUE_0: "git@github.com:acme/private.git",
    };
    const git = Object.fromEntries(Object.entries(config).map(([key, value]) => [`GIT_CONFIG_${key}`, value]));
    const path = folderOf({ "kustomization.yaml": { resources: ["git@github.com:acme/private//base?ref=main"] } });
    const { overlays } = JSON.parse((await succeed(tool(["lock", "--overlay", path, ...ofShipped()], git))).stdout);
    expect(overlays).toMatchObject([{ name: "acme/private", ref: "main" }]);
  });

  test("of an overlay that no lock pins are fetched by kustomize, with a warning", async () => {
    const path = folderOf({ "kustomization.yaml": { resources } });
    const { stdout, stderr } = await succeed(
      render({ lock: await lockOf("--path", folderOf(empty)), overlays: { own: { path } } }),
    );
    expect(stdout).toMatch(/name: cloned[^]*name: served/);
    expect(stderr).toMatch(/overlays.own.path: no lock pins file:.*lock --config CONFIG --overlay/);
    expect(stderr).not.toContain("hunter2");
  });
});

describe("a Helm chart", () => {
  const files = {
    ...KNOWN_FILES,
    "example/kustomization.yaml": {
      resources: [`../${KNOWN}`],
      helmCharts: [{ name: "shop", releaseName: "a", valuesFile: "values.yaml" }],
    },
    "example/values.yaml": { size: "large" },
    "example/charts/shop/Chart.yaml": { apiVersion: "v2", name: "shop", version: "1.0.0" },
    "example/charts/shop/values.yaml": { size: "small" },
    "example/charts/shop/templates/a.yaml":
      "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Chart.Name }}\ndata:\n  size: {{ .Values.size }}\n",
  };
  const configs = async () => {
    const folder = folderOf({
      ...files,
      "plain/kustomization.yaml": { resources: ["a.yaml", `../${KNOWN}`] },
      "plain/a.yaml": namespace("a"),
    });
    const overlays = { own: { path: join(folder, "example") } };
    return [
      { lock: await lockOf("--path", folder) },
      { lock: await lockOf("--path", folder, "--entry", "plain"), overlays },
    ];
  };

  test.runIf(findHelm())("is inflated in a fork and in an overlay", async () => {
    for (const config of await configs())
      expect((await objectsOf(config)).find(({ kind }) => kind === "ConfigMap").data).toEqual({ size: "large" });
  });

  test("gets a message when there is no helm", async () => {
    const PATH = folderOf();
    const kustomize = execFileSync("which", ["kustomize"], { encoding: "utf8" }).trim();
    execFileSync("ln", ["-s", kustomize, PATH]);
    for (const config of await configs())
      expect((await render(config, { PATH, KUBEFLOW_CACHE: folderOf() })).stderr).toMatch(
        /has a Helm chart, and PATH has no helm/,
      );
  });

  test("that is not in the repository is reported as unpinned", async () => {
    const path = folderOf({ "kustomization.yaml": { helmCharts: [{ name: "shop", repo: urlOf("charts") }] } });
    expect((await succeed(tool(["lock", "--overlay", path, ...ofShipped()]))).stderr).toContain(
      "Helm fetches the chart shop",
    );
  });
});
