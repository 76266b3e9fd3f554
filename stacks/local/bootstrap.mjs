// Plain JavaScript, because it runs before anything is installed: it gets the dependencies and builds the library.
import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { fileURLToPath } from "node:url";

const cwd = fileURLToPath(new URL("../..", import.meta.url));
const modified = (file) => statSync(`${cwd}/${file}`, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const options = { cwd, stdio: "inherit", shell: process.platform === "win32" };

if (modified("node_modules/.package-lock.json") + 5000 < modified("package-lock.json")) {
  // The only install script downloads Pulumi's Kubernetes plugin, which Pulumi fetches anyway when it needs it.
  execFileSync("npm", ["ci", "--ignore-scripts", "--include=dev"], options);
}
execFileSync("npm", ["run", "--silent", "build"], options);
