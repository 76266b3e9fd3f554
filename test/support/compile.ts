import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../stacks/local/shell";
import { folderOf, run, succeed } from "./run";

/** The settings that `pulumi new` writes, which check every library's declarations. */
export const COMPILER_OPTIONS = { strict: true, target: "es2020", module: "commonjs", moduleResolution: "node" };

export const tsc = (folder) => succeed(run([join(ROOT, "node_modules/.bin/tsc"), "--project", folder]));

/** Type-checks a user's files against the built package. */
export function compile(files, options = {}) {
  const compilerOptions = { ...COMPILER_OPTIONS, noEmit: true, ...options };
  const folder = folderOf({ ...files, "tsconfig.json": { compilerOptions } });
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(ROOT, join(folder, "node_modules/pulumi-kubeflow"));
  symlinkSync(join(ROOT, "node_modules/@pulumi"), join(folder, "node_modules/@pulumi"));
  return tsc(folder);
}
