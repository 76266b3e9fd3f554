// If one of these fails, Pulumi's SDK has changed something undocumented. Correct src/engine/sdk-internals.ts to match.
import { readFileSync } from "node:fs";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { describe, expect, test } from "vitest";
import * as sdk from "../../src/engine/sdk-internals";
import { ROOT } from "../../stacks/local/shell";
import { underMocks } from "../support/mocks";
import { run } from "../support/run";

describe("what src/engine/sdk-internals.ts assumes of the SDK", () => {
  test("the mock monitor has the property `mocks`", async () => {
    expect((await underMocks(sdk.isMocked)).result).toBe(true);
  });

  test("runtime.isConfigSecret says which config keys are secret", () => {
    pulumi.runtime.setAllConfig({ "a:hidden": "1", "a:shown": "2" }, ["a:hidden"]);
    expect(sdk.isConfigSecret("a:hidden")).toBe(true);
    expect(sdk.isConfigSecret("a:shown")).toBe(false);
  });

  test("runtime.unknownValue is what the engine is sent for an unknown Output", async () => {
    const program = () => new pulumi.Stash("s", { input: pulumi.output(pulumi.unknown) });
    expect((await underMocks(program, { preview: true })).find("s").inputs.input).toBe(sdk.UNKNOWN);
  });

  test("a provider keeps its inputs as Outputs, whose promise(true) tells an unset one from an unknown one", async () => {
    const program = () => new k8s.Provider("p", { kubeconfig: "text", cluster: pulumi.output(pulumi.unknown as any) });
    const inputs = sdk.inputsOfProvider((await underMocks(program, { preview: true })).result)!;
    expect(await sdk.rawValueOf(inputs.kubeconfig)).toBe("text");
    expect(await sdk.rawValueOf(inputs.context)).toBeUndefined();
    expect(pulumi.containsUnknowns(await sdk.rawValueOf(inputs.cluster))).toBe(true);
  });

  test("a resource keeps its plugin in __version and __pluginDownloadURL", async () => {
    const plugin = { version: "4.25.1", pluginDownloadURL: "https://plugins.example.com" };
    expect(sdk.pluginOf((await underMocks(() => new k8s.Provider("p", {}, plugin))).result)).toEqual(plugin);
  });

  test.each([true, false])("a resource keeps __parentResource and __aliases (aliased: %s)", async (isAliased) => {
    const { result } = await underMocks(() => {
      const top = new pulumi.ComponentResource("a:b:Top", "top", {}, { aliases: isAliased ? [{ name: "old" }] : [] });
      return new pulumi.ComponentResource("a:b:Child", "child", {}, { parent: top });
    });
    expect(sdk.hasAliasedAncestor(result)).toBe(isAliased);
  });

  test("the SDK wraps a transform in a function called tryCb, and a hook in one that is not", () => {
    const source = readFileSync(`${ROOT}/node_modules/@pulumi/pulumi/runtime/callbacks.js`, "utf8");
    const wrapperIn = (method) =>
      new RegExp(String.raw`async ${method}\([^]*?_callbacks.set\(uuid, (\w+)`).exec(source)![1];
    expect(wrapperIn("registerTransform")).toBe("tryCb");
    expect(wrapperIn("registerResourceHook")).toBe("cb");
    expect(wrapperIn("registerErrorHook")).toBe("cb");
  });

  test.each([true, false])("a resource inherits __transformations (given: %s)", async (isGiven) => {
    const { result } = await underMocks(() => {
      const transformations = isGiven ? [() => undefined] : [];
      const parent = new pulumi.ComponentResource("a:b:Top", "top", {}, { transformations });
      return sdk.mayBeTransformed(new pulumi.ComponentResource("a:b:Child", "child", {}, { parent }));
    });
    expect(result).toBe(isGiven);
  });

  test("the dynamic provider runs __provider as a module, and calls its handler", () => {
    const source = readFileSync(`${ROOT}/node_modules/@pulumi/pulumi/cmd/dynamic-provider/index.js`, "utf8");
    expect(source).toContain(`providerKey = "${Object.keys(sdk.dynamicProviderInputs(""))}"`);
    expect(source).toContain("requireFromString(providerString).handler()");
  });

  test("stack traces are left out while a resource is made, but not for a user's transformations", () => {
    const frames = (parent) => sdk.withoutStackTraces(parent, () => new Error().stack!.split("\n").length - 1);
    expect(frames({})).toBe(0);
    expect(frames({ __transformations: [() => undefined] })).toBeGreaterThan(0);
  });

  test("--parallel reaches a plugin in the options that it is given", () => {
    pulumi.runtime.resetOptions("project", "stack", 5, "", "", false, "organization");
    expect(sdk.engineWorkers()).toBe(5);
  });

  test("--parallel reaches a program as PULUMI_NODEJS_PARALLEL", () => {
    expect(readFileSync(`${ROOT}/node_modules/@pulumi/pulumi/cmd/run/index.js`, "utf8")).toContain(
      '"PULUMI_NODEJS_PARALLEL", argv["parallel"]',
    );
  });
});

test("no other file reaches into the SDK", async () => {
  const pattern = String.raw`\.__(?!dirname|filename)[a-z]|\.promise\(|getMonitor|unknownValue|PULUMI_NODEJS|runtime\.invoke|@pulumi/pulumi/`;
  const { stdout } = await run(["git", "grep", "--untracked", "-lP", pattern, "src"], { cwd: ROOT });
  expect(stdout).toBe("src/engine/sdk-internals.ts\n");
});
