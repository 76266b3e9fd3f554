import { expect, test } from "vitest";
import { farewell } from "../../stacks/local/farewell";
import { refuseLowLimits } from "../../stacks/local/kind";
import { releasesFor } from "../../stacks/local/releases";

test.each([
  [
    "win32",
    "x64",
    "kustomize_v5.8.1_windows_amd64.zip actionlint_1.7.7_windows_amd64.zip kind-windows-amd64 kubectl.exe pulumi-v3.248.0-windows-x64.zip",
  ],
  [
    "darwin",
    "arm64",
    "kustomize_v5.8.1_darwin_arm64.tar.gz actionlint_1.7.7_darwin_arm64.tar.gz kind-darwin-arm64 kubectl pulumi-v3.248.0-darwin-arm64.tar.gz",
  ],
])("the downloads for %s on %s have their makers' names", (platform, cpu, files) =>
  expect(Object.values(releasesFor(platform, cpu)).map(({ url }) => url.split("/").at(-1))).toEqual(files.split(" ")),
);

test("low inotify limits are refused with the command that raises them", () => {
  expect(() => refuseLowLimits([2280, 1255360])).not.toThrow();
  expect(() => refuseLowLimits([128, 2_000_000])).toThrow(/sudo sysctl fs.inotify.max_user_instances=2280\n/);
  expect(() => refuseLowLimits([])).toThrow("max_user_instances=2280 fs.inotify.max_user_watches=1255360");
});

test("an install that failed offers no login", () => {
  const commands = { run: "run", forward: "forward", verify: "verify", remove: "remove" };
  expect(farewell("all-in-one", true, "ada@example.com", commands)).toMatch(
    /localhost:8080\n.*ada@example.com\n.*output password/,
  );
  expect(farewell("all-in-one", false, "ada@example.com", commands)).not.toContain("ada@example.com");
});
