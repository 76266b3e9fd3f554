import { execFileSync, spawnSync } from "node:child_process";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";

export const ROOT = join(__dirname, "../..");
export const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "pulumi-kubeflow");

export function succeeds(program: string, ...args: string[]): boolean {
  return spawnSync(program, args, { stdio: "ignore" }).status === 0;
}

export function run(program: string, ...args: string[]): void {
  execFileSync(program, args, { stdio: ["ignore", "inherit", "inherit"] });
}

export function addToPath(folder: string): void {
  if (!process.env.PATH?.split(delimiter).includes(folder))
    process.env.PATH = `${folder}${delimiter}${process.env.PATH}`;
}

export function say(text: string): void {
  console.error(`==> ${text}`);
}
