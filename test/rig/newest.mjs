// Runs an npm script with what a new user gets: Node 22 or later, and the newest SDK. The lock file has the oldest.
//
//   node test/rig/newest.mjs SCRIPT [-- ARGUMENTS]
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";

const [NODE, SDK] = [22, "3.280.0"];
const env = { ...process.env, KUBEFLOW_TEST_SDK: SDK };

if (parseInt(process.versions.node) < NODE) {
  const prefix = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "pulumi-kubeflow/sandbox/node");
  const create = ["create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge", `nodejs=${NODE}`];
  if (!existsSync(join(prefix, "bin/node"))) execFileSync("micromamba", create, { stdio: "inherit" });
  env.PATH = join(prefix, "bin") + delimiter + env.PATH;
}
process.exitCode = spawnSync("npm", ["run", ...process.argv.slice(2)], { env, stdio: "inherit" }).status ?? 1;
