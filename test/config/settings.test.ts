import * as pulumi from "@pulumi/pulumi";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { kubeflowSchema } from "../../src/components/kubeflow/settings";
import { check } from "../../src/config/check";
import { leaf } from "../../src/config/fields";
import { readConfigFile } from "../../src/config/file";
import { fromStackConfig } from "../../src/config/stack-config";
import { fileOf } from "../support/run";

const checked = (args) => check(kubeflowSchema, args, "test");
const fromFile = (text) => checked(readConfigFile(fileOf(text))).settings;
const failure = (attempt) => {
  try {
    attempt();
  } catch (error: any) {
    return error.message;
  }
  throw new Error("It was accepted.");
};

describe("a bad setting gets its path, its cause and the fix", () => {
  test.each([
    [{ componets: {} }, 'componets: unknown key. Did you mean "components"?'],
    [{ components: { Katib: false } }, 'components.Katib: unknown key. Did you mean "katib"?'],
    [{ components: { trainer: { runtime: [] } } }, 'components.trainer.runtime: unknown key. Did you mean "runtimes"?'],
    [
      { components: { kueue: { clusterQueues: [{ name: "a", quotas: { b: { cpu: 1, memory: "1G", gpus: 1 } } }] } } },
      'components.kueue.clusterQueues[0].quotas.b.gpus: unknown key. Did you mean "gpu"?',
    ],
    [
      { preset: "all-in-1" },
      'preset: must be one of all-in-one, trainer, batch, pipelines, kserve. Did you mean "all-in-one"?',
    ],
    [{ components: { katib: "false" } }, "components.katib: must be true, false or a map"],
    [{ components: { katib: null } }, "components.katib: must be true or false, but has no value"],
    [{ components: { trainer: { version: "2.4" } } }, 'components.trainer.version: must be one of "2.1"'],
    [{ components: { trainer: { image: "Not An Image" } } }, "components.trainer.image: must be an image"],
    [
      { components: { jobset: { existing: {}, image: "a" } } },
      "components.jobset.image: has no effect beside `existing`",
    ],
    [{ components: { katib: { database: { host: "db" } } } }, "components.katib.database.password: is required"],
    [{ gateway: { hostname: "a.example.com/path" } }, "gateway.hostname: must be one DNS name"],
    [{ gateway: { tls: {} } }, "gateway.tls: give exactly one of"],
    [{ gateway: { tls: { issuer: { name: "ca" } } } }, "gateway.hostname: is required with `tls.issuer`"],
    [
      { components: { dex: { users: [{ email: "a@b.c" }, { email: "A@b.c" }] } } },
      'components.dex.users[1]: "a@b.c" is listed twice',
    ],
    [{ release: "26.03", lock: "a.json" }, "release: has no effect beside `lock`"],
    [{ release: 26.1 }, "release: must be text. Put it in quotes."],
    [{ timeoutSeconds: 0 }, "timeoutSeconds: "],
    [{ gateway: { name: pulumi.output("a") } }, "gateway.name: must be a plain value, not an Output"],
    [{ components: { katib: Promise.resolve(true) } }, "components.katib: must be a plain value"],
  ])("%#: %j", (args, message) => expect(failure(() => checked(args))).toContain(message));

  test("every problem comes at once, and none repeats a secret", () => {
    const message = failure(() =>
      checked({ prest: "a", components: { dex: { users: [{ email: "no", password: "hunter2".repeat(11) }] } } }),
    );
    expect(message.split("\n")).toHaveLength(4);
    expect(message).not.toContain("hunter2");
  });
});

describe("values that are secret or come later", () => {
  test("a plain password is hidden, and an Output is checked once it is known", () => {
    const { settings, bindings } = checked({
      gateway: { hostname: pulumi.output("a") },
      components: { dex: { users: [{ email: "a@b.c", password: "hunter2" }] } },
    });
    expect(JSON.stringify(settings)).not.toContain("hunter2");
    expect(bindings.get("components.dex.users.0.password")).toMatchObject({ value: "hunter2", secret: true });
    expect(bindings.get("gateway.hostname")!.accept("a.example.com")).toBe("a.example.com");
    expect(() => bindings.get("gateway.hostname")!.accept('a"\nb')).toThrow("gateway.hostname: must be one DNS name");
  });
});

describe("config files as people type them", () => {
  const plain = 'preset: trainer\ngateway:\n  hostname: "ml.example.com"\n';

  test.each([
    ["a BOM", `\uFEFF${plain}`],
    ["CRLF", plain.replaceAll("\n", "\r\n")],
    ["a tab after a colon", plain.replace(": trainer", ":\ttrainer")],
    ["document markers", `---\n${plain}...\n`],
    ["JSON", JSON.stringify({ preset: "trainer", gateway: { hostname: "ml.example.com" } })],
    [
      "a stack file",
      "encryptionsalt: x\nconfig:\n  kubernetes:context: a\n  kubeflow:preset: trainer\n  kubeflow:gateway:\n    hostname: ml.example.com\n",
    ],
  ])("%s gives the same settings", (_, text) => expect(fromFile(text)).toEqual(fromFile(plain)));

  test.each([
    ["a tab as indentation", plain.replace("  host", "\thost"), /config.yaml:3: .*tab/],
    ["smart quotes", plain.replace(/"(.*)"/, "“$1”"), /gateway.hostname: .*smart quotes/],
    ["smart quotes on a choice", "preset: ‘trainer’\n", /preset: .*smart quotes/],
    [
      "smart quotes on a password",
      "components:\n  dex:\n    users:\n    - email: a@b.c\n      password: “abc”\n",
      /password: .*smart quotes/,
    ],
    ["a duplicate key", `${plain}preset: batch\n`, /config.yaml:4: this key is already set/],
    ["two documents", `${plain}---\npreset: batch\n`, /a second document/],
    ["UTF-16", Buffer.from(`\uFEFF${plain}`, "utf16le"), /not UTF-8/],
    ["more than 10 MB", `# ${"x".repeat(11e6)}\n`, /over 10 MB/],
    [
      "an alias bomb",
      Array.from({ length: 12 }, (_, at) => `k${at}: &k${at} [${at ? Array(9).fill(`*k${at - 1}`) : "x"}]`).join("\n"),
      /alias/,
    ],
    ["an alias to itself", "patches: &a [*a]\n", /alias/],
  ])("%s is named as the cause", (_, text, message) => expect(failure(() => fromFile(text))).toMatch(message));

  test("a version that looks like a number keeps its digits", () => {
    expect(fromFile("release: 26.10\ncomponents:\n  jobset: { version: 0.10 }\n")).toMatchObject({
      release: "26.10",
      components: { jobset: { version: "0.10" } },
    });
    expect(fromFile("config:\n  kubeflow:release: 26.10\n").release).toBe("26.10");
  });

  test("a secure value of a stack file stands as a placeholder", () => {
    expect(fromFile("config:\n  kubeflow:gateway:\n    hostname:\n      secure: v1:abc\n").gateway).toEqual({
      hostname: "((kubeflow:gateway.hostname))",
    });
  });
});

test("stack config arrives as text, and only what is structured is decoded", () => {
  const config = {
    "kubeflow:release": "26.10",
    "kubeflow:protectData": "false",
    "kubeflow:timeoutSeconds": "90",
    "kubeflow:components": '{"katib":false}',
    "kubeflow:kubeconfig": "{}",
    "aws:region": "x",
  };
  expect(fromStackConfig(config)).toEqual({
    release: "26.10",
    protectData: false,
    timeoutSeconds: 90,
    components: { katib: false },
    kubeconfig: "{}",
  });
});

test("an Output in a long list is checked without the other items, and an error still has its position", () => {
  let looks = 0;
  const item = z.object({ size: leaf(z.string().regex(/^\d+$/)) }).refine(() => ++looks);
  const items = Array.from({ length: 50 }, () => ({ size: Promise.resolve() }));
  const { bindings } = check(z.object({ items: z.array(item) }), { items }, "test");
  looks = 0;
  expect([...bindings.values()].map(({ accept }, at) => accept(String(at)))).toEqual(items.map((_, at) => String(at)));
  expect(looks).toBe(50);
  expect(() => bindings.get("items.7.size")!.accept("big")).toThrow("items[7].size");
});
