// Plain JavaScript, because it runs before anything is installed: it gets the dependencies and builds the library.
import { execFileSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { fileURLToPath } from "node:url";

const cwd = fileURLToPath(new URL("../..", import.meta.url));
const modified = (file) => statSync(`${cwd}/${file}`, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const read = (file) => JSON.parse(readFileSync(`${cwd}/${file}`, "utf8"));
// `npm pack` runs this too, and its standard output must be the archive's name alone.
const npm = (...args) => execFileSync("npm", args, { cwd, stdio: [0, 2, 2], shell: process.platform === "win32" });
// The only install script downloads Pulumi's Kubernetes plugin, which Pulumi fetches anyway when it needs it.
const flags = ["--ignore-scripts", "--include=dev"];

// A command that only lists needs the dependencies in any version, and must be quick.
if (process.argv.includes("--no-build") && modified("node_modules/tsx")) process.exit();
if (modified("node_modules/.package-lock.json") + 5000 < modified("package-lock.json")) npm("ci", ...flags);
const sdk = process.env.KUBEFLOW_TEST_SDK || read("package.json").devDependencies["@pulumi/pulumi"];
if (read("node_modules/@pulumi/pulumi/package.json").version !== sdk)
  npm("install", "--no-save", ...flags, `@pulumi/pulumi@${sdk}`);
if (!process.argv.includes("--no-build")) npm("run", "--silent", "build");
