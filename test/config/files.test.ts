import { describe, expect, test } from "vitest";
import { readConfigFile, readConfigFiles } from "../../src/config/file";
import { readLock } from "../../src/source/lock";
import { core, namespace } from "../support/objects";
import { platform } from "../support/platform";
import { command, fileOf, succeed } from "../support/run";
import { HAS_UPSTREAM, only } from "../support/upstream";

const read = (text): any => readConfigFile(fileOf(text));

test.each([
  ["!Hunter22 x", "is a tag"],
  ["!Hunter22", "is a tag"],
  ["*Hunter22", "is an alias"],
  ["|Hunter22", "in quotes"],
  [">Hunter22", "in quotes"],
  ["@Hunter22", "in quotes"],
  ["{{Hunter22}}", "in quotes"],
  ["Hunter22: x", "in quotes"],
  ['"\\Hunter22"', "single quotes"],
])("the password %s is refused at its line, and not repeated", (password, advice) =>
  expect(() => read(`preset: trainer\nuser:\n  password: ${password}\n  email: a\n`)).toThrow(
    new RegExp(`^(?![^]*unter)\\S+config.yaml:3: .*${advice}`),
  ),
);

test("a key beside a stack file's config is refused by name", () =>
  expect(() => read("config:\n  kubeflow:preset: trainer\nkubeflow:gateway:\n  hostname: a\n")).toThrow(
    "kubeflow:gateway: Pulumi ignores",
  ));

test("labels and keys stay as typed, and a user's object keeps its numbers", () => {
  const { overlays, patches, scheduling } = read(`
overlays: { own: { objects: [{ spec: { version: 16, labels: { weight: 2 } } }] } }
patches: [{ patch: { metadata: { labels: { a: 1.10, b: 0123, c: yes, d: null } } } }]
scheduling: { nodeSelector: { on: a } }`);
  expect(overlays.own.objects[0].spec).toEqual({ version: 16, labels: { weight: 2 } });
  expect(patches[0].patch.metadata.labels).toEqual({ a: "1.10", b: "0123", c: "yes", d: null });
  expect(scheduling.nodeSelector).toEqual({ on: "a" });
});

test("an anchor may be used many times, and merged", () =>
  expect(read(`quota: &q { cpu: 8 }\nall:\n${"- *q\n- { <<: *q }\n".repeat(200)}`).all).toEqual(
    Array(400).fill({ cpu: 8 }),
  ));

describe("past a limit", () => {
  const bomb = Array.from({ length: 30 }, (_, at) => `a${at + 1}: &a${at + 1} [*a${at}, *a${at}, *a${at}]`);
  test.each([
    ["aliases that multiply", ["a0: &a0 x", ...bomb].join("\n"), "more than 2,000,000 values"],
    ["an alias inside its anchor", "a: &a [*a]", "no complete anchor"],
    ["deep brackets", `a: ${"[".repeat(10_000)}${"]".repeat(10_000)}`, "more than 200 deep"],
    ["deep lists", `${"- ".repeat(10_000)}a`, "more than 200 deep"],
    ["9 MB of short items", `a:\n${"- a\n".repeat(2_250_000)}`, "limit of 2,000,000"],
  ])("%s are refused", (_, text, limit) => expect(() => read(text)).toThrow(limit));

  test("a lock of 21 MB is refused", () =>
    expect(() => readLock(fileOf(`[${"0,".repeat(11e6)}0]`))).toThrow("over 10 MB"));
});

test("several configs are merged in order", async () => {
  const first = { gateway: { name: "a", hostname: "a.test" }, patches: [1], storage: { className: "a" } };
  const second = { gateway: { hostname: "b.test" }, patches: [2], storage: null };
  expect(readConfigFiles([first, second].map(fileOf))).toEqual({
    gateway: { name: "a", hostname: "b.test" },
    patches: [2],
  });
  const configs = ["a", "b"].flatMap((name) => [
    "--config",
    fileOf({ components: only({}), overlays: { [name]: { objects: [namespace(name)] } } }),
  ]);
  expect((await succeed(command(["plan", ...configs]))).stdout).toMatch(/Namespace\/a[^]*Namespace\/b/);
});

test("a null in a patch removes a label", () => {
  const objects = [namespace("a", { stays: "null", goes: "x" })];
  const patches = [{ target: { name: "a" }, patch: { metadata: { labels: { goes: null, absent: null } } } }];
  expect(
    platform({ components: only({}), overlays: { own: { objects } }, patches }).get("Namespace/a").metadata.labels,
  ).toEqual({ stays: "null" });
});

test("diff shows lines that have only changed places", async () => {
  const configOf = (text) =>
    fileOf({
      components: only({}),
      overlays: { own: { objects: [core("ConfigMap", "default/a", { data: { text } })] } },
    });
  const [base, head] = ["a:\n  1\nb:\n  2\n", "a:\n  2\nb:\n  1\n"].map(configOf);
  const [{ lines }] = JSON.parse((await succeed(command(["diff", base, head, "--json"]))).stdout).changes;
  expect(lines.map((line) => line[0]).sort()).toEqual(["!", "+", "+", "-", "-"]);
});

describe.skipIf(!HAS_UPSTREAM)("profiles", () => {
  const withProfile = (profile) =>
    platform({
      components: only({
        istio: true,
        gateway: true,
        kueue: { namespace: "queues", createNamespace: false },
        profiles: { profiles: [{ owner: "a@example.com", ...profile }] },
      }),
      overlays: { own: { objects: [namespace("tools")] } },
    });

  test.each(["auth", "kube-flannel", "queues", "tools"])("one named %s is refused", (name) =>
    expect(() => withProfile({ name })).toThrow(`components.profiles.profiles[0].name: "${name}" is a namespace`),
  );

  test("contributors whose addresses differ only in punctuation both get a binding", () => {
    const emails = ["a.b@example.com", "a-b@example.com"];
    const { objects } = withProfile({ name: "team", contributors: emails.map((email) => ({ email })) });
    const bindings = objects.filter(({ kind, metadata }) => kind === "RoleBinding" && metadata.namespace === "team");
    expect(bindings.map(({ subjects }) => subjects[0].name)).toEqual(emails);
  });
});
