import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { COMMAND } from "../../stacks/local/mirror";

/** Runs a program to its end. The promise has the child, for a test that signals it. */
export function run([program, ...args], { input = "", ...options }: Record<string, any> = {}) {
  const child = spawn(program, args, { ...options, env: { ...process.env, ...options.env } });
  const began = performance.now();
  const text = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"])
    child[stream].setEncoding("utf8").on("data", (chunk) => (text[stream] += chunk));
  child.stdin.on("error", () => undefined).end(input);
  const result = new Promise<{
    status: number | null;
    stdout: string;
    stderr: string;
    output: string;
    seconds: number;
  }>((resolve, reject) => {
    child.on("error", reject);
    child.on("close", (status) =>
      resolve({ status, ...text, output: text.stdout + text.stderr, seconds: (performance.now() - began) / 1000 }),
    );
  });
  return Object.assign(result, { child, text });
}

export async function succeed(running) {
  const result = await running;
  if (result.status !== 0) throw new Error(`Exit status ${result.status}:\n${result.output.slice(-6000)}`);
  return result;
}

/** A new folder that holds these files. Data is written as JSON, which is also YAML. */
export function folderOf(files = {}) {
  const folder = mkdtempSync(join(process.env.TEST_SCRATCH!, "case-"));
  writeFiles(folder, files);
  return folder;
}

export function writeFiles(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(
      join(folder, path),
      typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content, null, 1),
    );
  }
}

export function fileOf(content) {
  return join(folderOf({ "config.yaml": content }), "config.yaml");
}

export function command(args, options = {}) {
  return run([process.execPath, COMMAND, ...args], options);
}

/** A process and all those below it, each after its parent. */
export function descendantsOf(pid) {
  const rows = execFileSync("ps", ["-eo", "pid=,ppid="], { encoding: "utf8" })
    .trim()
    .split("\n")
    .map((row) => row.trim().split(/\s+/).map(Number));
  const found = new Set([pid]);
  for (const parent of found) for (const [child, of] of rows) if (of === parent) found.add(child);
  return [...found];
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as any;
  await once(server.close(), "close");
  return port;
}
