// Lints and types the programs that run in pods. With --format, it only formats their Python.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { CACHE, ROOT, run } from "../../stacks/local/shell";
import { needLinters } from "../rig/programs";

const SOURCE = join(ROOT, "src");
const programs = (extension) =>
  readdirSync(SOURCE, { recursive: true, encoding: "utf8" })
    .filter((path) => path.includes("/runtime/") && path.endsWith(extension))
    .map((path) => join(SOURCE, path));

needLinters();
process.chdir(__dirname);
const ruff = (...args) => run("ruff", ...args, "--no-cache", "--config=ruff.toml", ...programs(".py"));
if (process.argv.includes("--format")) ruff("format");
else {
  run(join(ROOT, "node_modules/.bin/tsc"), "--project", ".");
  run("selene", ...programs(".lua"));
  run("shellcheck", ...programs(".sh"));
  ruff("check");
  ruff("format", "--check");
  // The libraries that a program imports are those of its image, and are not installed here.
  run("mypy", "--strict", "--ignore-missing-imports", `--cache-dir=${CACHE}/mypy`, ...programs(".py"));
}
