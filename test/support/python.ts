import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CACHE } from "../../stacks/local/shell";
import { run, succeed } from "./run";

/** The Python of a virtual environment that has these packages. It is made once, and kept in the cache. */
export async function pythonWith(name, ...packages) {
  const folder = join(CACHE, "test", name);
  if (!existsSync(join(folder, "installed"))) {
    await succeed(run(["python3", "-m", "venv", folder]));
    await succeed(run([join(folder, "bin/pip"), "install", "--quiet", ...packages]));
    writeFileSync(join(folder, "installed"), "");
  }
  return join(folder, "bin/python");
}
