// If one of these fails, Pulumi's SDK has changed something undocumented. Correct src/engine/sdk-internals.ts to match.
import { readFileSync } from "node:fs";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { describe, expect, onTestFinished, test, vi } from "vitest";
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

  test("its callback server's transforms reject an unreadable request, its hooks do not, and neither is called", async () => {
    const { CallbackServer } = require("@pulumi/pulumi/runtime/callbacks");
    const { withLocalStorage, getStore } = require("@pulumi/pulumi/runtime/state");
    const accept = (_request, done) => done(null, {});
    const callback = vi.fn();
    await withLocalStorage(async () => {
      const server = new CallbackServer({ registerResourceHook: accept, registerErrorHook: accept });
      onTestFinished(() => server.shutdown());
      getStore().callbacks = server;
      await server.registerResourceHook({ name: "a", callback });
      await server.registerErrorHook({ name: "b", callback });
      expect(await sdk.mayBeTransformed({})).toBe(false);
      await server.registerTransform(callback);
      expect(await sdk.mayBeTransformed({})).toBe(true);
    });
    expect(callback).not.toHaveBeenCalled();
  });

  test.each([true, false])("a resource inherits __transformations (given: %s)", async (isGiven) => {
    const { result } = await underMocks(() => {
      const transformations = isGiven ? [() => undefined] : [];
      const parent = new pulumi.ComponentResource("a:b:Top", "top", {}, { transformations });
      return sdk.mayBeTransformed(new pulumi.ComponentResource("a:b:Child", "child", {}, { parent }));
    });
    expect(await result).toBe(isGiven);
  });

  test("the dynamic provider runs __provider as a module, and calls its handler", () => {
    const source = readFileSync(`${ROOT}/node_modules/@pulumi/pulumi/cmd/dynamic-provider/index.js`, "utf8");
    expect(source).toContain(`providerKey = "${Object.keys(sdk.dynamicProviderInputs(""))}"`);
    expect(source).toContain("requireFromString(providerString).handler()");
  });
});

test("no other file reaches into the SDK", async () => {
  const pattern = String.raw`\.__(?!dirname|filename)[a-z]|\.promise\(|getMonitor|unknownValue|PULUMI_NODEJS|runtime\.invoke|@pulumi/pulumi/`;
  const { stdout } = await run(["git", "grep", "--untracked", "-lP", pattern, "src/*.ts"], { cwd: ROOT });
  expect(stdout).toBe("src/engine/sdk-internals.ts\n");
});
