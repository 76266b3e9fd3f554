import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { MOST_BYTES, toMarkdown } from "../../src/report/markdown";
import { core, definition, deployment, namespace, widget } from "../support/objects";
import { command, fileOf, folderOf, run, succeed } from "../support/run";
import { HAS_UPSTREAM, nextRelease, only, RELEASE } from "../support/upstream";

const secret = (value) => core("Secret", "a/s", { stringData: { token: value } });
const app = deployment("a/app", { volumes: [{ secret: { secretName: "s" } }] });
const objects = [widget("a/w"), definition(), namespace("a"), secret("hunter2"), app];
const configOf = (own, rest = {}) => fileOf({ components: only({}), overlays: { own: { objects: own } }, ...rest });
const output = async (...args) => (await succeed(command(args))).stdout;

test.each([
  [["rendr"], 'Did you mean "render"?'],
  [["plan", "--confg", "x"], "Usage: pulumi-kubeflow plan"],
  [["lock"], "Usage: pulumi-kubeflow lock REF"],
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

test("plan --json lists objects in an order that can be applied", async () => {
  const plan = JSON.parse(await output("plan", "--json", "--config", configOf(objects)));
  expect(plan.objects.at(-1)).toMatchObject({
    id: "Deployment/a/app",
    component: "overlays.own",
    needs: [{ id: "Secret/a/s", reason: "is what it mounts" }],
  });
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
    ]);
    await output("render", "--config", config, "--out", out, "--secrets");
    expect(await everything()).toContain("token: hunter2");
  });

  test("leaves a folder of other files alone", async () => {
    const out = folderOf({ "notes.txt": "mine" });
    expect((await command(["render", "--config", configOf(objects), "--out", out])).status).toBe(1);
    expect(readdirSync(out)).toEqual(["notes.txt"]);
  });
});

describe("diff", () => {
  test("puts risky changes first, and shows no secret", async () => {
    const moved = deployment("a/app", {}, { other: "yes" });
    moved.spec.selector = { matchLabels: { other: "yes" } };
    const markdown = await output(
      "diff",
      configOf(objects),
      configOf([definition(), namespace("a"), secret("swordfish"), moved]),
    );
    expect(markdown).toMatch(
      /Risky changes[^]*\*\*delete\*\* `Widget\/a\/w`[^]*\*\*replace\*\* `Deployment\/a\/app`[^]*Other changes[^]*! data.token: \(secret\)/,
    );
    expect(markdown).not.toMatch(/hunter2|swordfish/);
  });

  test("reads the base's own copy of a file that both name", async () => {
    const checkout = (value) =>
      folderOf({
        "config.yaml": { components: only({}), overlays: { own: { path: "own.yaml" } } },
        "own.yaml": core("ConfigMap", "c", { data: { value } }),
      });
    const base = checkout("old");
    const { stdout } = await command(["diff", join(base, "config.yaml"), "config.yaml", "--base-dir", base], {
      cwd: checkout("new"),
    });
    expect(stdout).toContain('- data.value: "old"');
  });

  test("keeps a user's text inside its fence", async () => {
    const map = (value) => configOf([core("ConfigMap", "c", { data: { value } })]);
    expect(await output("diff", map("a\n"), map("```\n<script>\n"))).toMatch(
      / {2}````diff\n[^]*\+ {3}<script>\n {2}````\n$/,
    );
  });

  test("fits a comment however many objects change", () => {
    const changes = Array.from({ length: 5000 }, (_, at) => ({
      id: `Role/é/${at}`,
      component: "a",
      action: "update" as const,
      risks: [],
      lines: ["+ x"],
    }));
    expect(Buffer.byteLength(toMarkdown(changes))).toBeLessThanOrEqual(MOST_BYTES);
    expect(toMarkdown(changes)).toContain("more changes do not fit");
  });
});

describe.skipIf(!HAS_UPSTREAM)("diff on the platform", () => {
  const changes = async (base, head) =>
    JSON.parse(
      await output("diff", fileOf({ ...RELEASE, ...base }), "--config", fileOf({ ...RELEASE, ...head }), "--json"),
    ).changes;

  test("a one-line change is one object", async () => {
    const patches = [{ target: { kind: "Deployment", name: "ml-pipeline" }, patch: { spec: { replicas: 2 } } }];
    expect(await changes({}, { patches })).toMatchObject([
      { id: "Deployment/kubeflow/ml-pipeline", lines: ["+ spec.replicas: 2"] },
    ]);
  });

  test("a changed password is seen and not shown", async () => {
    const login = (password) => ({ components: { dex: { users: [{ email: "a@example.com", password }] } } });
    const found = await changes(login("hunter2"), login("swordfish"));
    expect(found.map(({ id }) => id)).toEqual(["Deployment/auth/dex", "Secret/auth/dex-passwords"]);
    expect(JSON.stringify(found)).not.toMatch(/hunter2|swordfish/);
  });

  test("a release upgrade fits a comment, with its replacements and a summary of its CRDs", async () => {
    const components = { kserve: false };
    const markdown = await output("diff", fileOf({ ...RELEASE, components }), fileOf({ ...nextRelease(), components }));
    expect(markdown.length).toBeLessThanOrEqual(65_536);
    expect(markdown).toMatch(/\*\*replace\*\* `Deployment\/kubeflow-system\/jobset-controller-manager`/);
    expect(markdown).toMatch(/! schema: \d+ fields added/);
    expect(markdown).not.toMatch(/\*\*delete\*\* `(CustomResourceDefinition\/profiles|PersistentVolumeClaim|Profile)/);
  });
});
