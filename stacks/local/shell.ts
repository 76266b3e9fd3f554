import { spawnSync, type SpawnSyncOptions } from "node:child_process";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { addToLog, markLog, withLog } from "./log";

export const ROOT = join(__dirname, "../..");
export const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "pulumi-kubeflow");

export function succeeds(program: string, ...args: string[]): boolean {
  return spawnSync(program, args, { stdio: "ignore" }).status === 0;
}

export function run(program: string, ...args: string[]): void {
  runWith({}, [program, ...args]);
}

/** What the program prints goes to the log, if there is one. `showsOutput` leaves its standard output on the terminal. */
export function runWith(
  { showsOutput, ...options }: SpawnSyncOptions & { showsOutput?: boolean },
  [program, ...args]: readonly string[],
): void {
  const printed = markLog();
  const { status, error } = withLog((log) =>
    spawnSync(program, args, { ...options, stdio: ["ignore", showsOutput ? "inherit" : log, log] }),
  );
  if (error) throw error;
  if (status !== 0) throw new Error(`\`${[program, ...args].join(" ")}\` failed.${printed()}`);
}

export function addToPath(folder: string): void {
  if (!process.env.PATH?.split(delimiter).includes(folder))
    process.env.PATH = `${folder}${delimiter}${process.env.PATH}`;
}

export function say(text: string): void {
  console.error(`==> ${text}`);
  addToLog(`==> ${text}\n`);
}
