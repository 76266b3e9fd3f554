import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { ROOT } from "../../../stacks/local/shell";
import { COMPILER_OPTIONS, tsc } from "../../support/compile";
import { blocksOf, CLOUDS } from "../../support/manual";
import { PRODUCTION } from "../../support/production";
import { folderOf, run, succeed, writeFiles } from "../../support/run";
import { RELEASE } from "../../support/upstream";

const SDKS = ["aws@7.48.0", "eks@4.3.0", "gcp@10.1.0", "azure@6.40.0"].map((sdk) => `@pulumi/${sdk}`);
const CONFIG = {
  ...{ hostname: "ml.example.com", owner: "ada@example.com", databaseCa: PRODUCTION.trustedCa },
  ...Object.fromEntries(
    "zoneId zone label location databasePassword clientId clientSecret tenantId groupId"
      .split(" ")
      .map((key) => [key, "any"]),
  ),
};

/** Runs a program as a first preview would, with all that a cloud decides unknown, and prints its resources' types. */
const PREVIEW = `
const pulumi = require("@pulumi/pulumi");
const kf = require("pulumi-kubeflow");
const types = new Set();
const newResource = ({ type, inputs }) => (types.add(type), { id: undefined, state: inputs });
// A mirror may need a lock of its own, which the programs do not name.
require.cache[require.resolve("pulumi-kubeflow")].exports = {
  Kubeflow: function (name, args, opts) { return new kf.Kubeflow(name, { ...args, ...${JSON.stringify(RELEASE)}, crdDescriptions: false }, opts); },
};
process.on("exit", () => console.log([...types].join(" ")));
pulumi.runtime.setMocks({ newResource, call: ({ inputs }) => inputs }, "ml", "dev", true).then(() => require("./index.js"));`;

let cwd;
beforeAll(async () => {
  cwd = folderOf({ "package.json": { name: "user" }, "preview.js": PREVIEW });
  const { stdout } = await succeed(run(["npm", "pack", "--ignore-scripts", "--silent", ROOT], { cwd }));
  await succeed(run(["npm", "install", "--ignore-scripts", join(cwd, stdout.trim()), ...SDKS], { cwd }));
});

test.each(CLOUDS)("the program of %s compiles against the real SDKs, and previews under mocks", async (page) => {
  const compilerOptions = { ...COMPILER_OPTIONS, skipLibCheck: true };
  writeFiles(cwd, { "index.ts": blocksOf(page, "ts")[0], "tsconfig.json": { compilerOptions, files: ["index.ts"] } });
  await tsc(cwd);
  const PULUMI_CONFIG = JSON.stringify(
    Object.fromEntries(Object.entries(CONFIG).map(([key, value]) => [`ml:${key}`, value])),
  );
  const { stdout } = await succeed(run([process.execPath, "preview.js"], { cwd, env: { PULUMI_CONFIG } }));
  expect(stdout).toContain("kubernetes:apps/v1:Deployment");
});
