import { spawn, type SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { setTimeout as pause } from "node:timers/promises";
import type { EngineEvent } from "@pulumi/pulumi/automation";
import { addToLog, withLog } from "./log";
import { Progress } from "./progress";

const REPORT_MS = 10_000;
const LOOK_MS = 200;

/**
 * Runs a `pulumi up` that asks nothing, with its output in the log and a short progress on the terminal. Returns its exit status.
 * The Automation API takes events over the loopback address, which the sandbox does not share, so they are read from a file.
 */
export async function quietUp([program, ...args]: readonly string[], options: SpawnOptions): Promise<number> {
  const folder = mkdtempSync(join(tmpdir(), "pulumi-kubeflow-events-"));
  const file = join(folder, "events.json");
  const events = await open(file, "w+");
  const progress = new Progress((line) => console.error(line));
  const reports = setInterval(() => progress.report(), REPORT_MS);
  // An interrupt reaches Pulumi too, which then saves its state. What it says meanwhile must still be shown.
  const outlast = (): void => undefined;
  process.on("SIGINT", outlast);
  try {
    const flags = ["--yes", "--skip-preview", "--non-interactive", "--color", "never", "--event-log", file];
    // Pulumi has the flag --event-log only with this variable.
    const env = { ...options.env, PULUMI_DEBUG_COMMANDS: "true" };
    const child = withLog((log) =>
      spawn(program, [...args, ...flags], { ...options, env, stdio: ["ignore", log, "pipe"] }),
    );
    // A failure before the engine starts, such as a locked stack, is no event.
    child.stderr?.on("data", addToLog).pipe(process.stderr, { end: false });
    const closed = once(child, "close");
    for await (const line of createInterface({ input: Readable.from(follow(events, closed)) }))
      progress.take(eventIn(line));
    const [status] = await closed;
    progress.finish(status === 0);
    return status ?? 1;
  } finally {
    process.off("SIGINT", outlast);
    clearInterval(reports);
    await events.close();
    rmSync(folder, { recursive: true });
  }
}

/** A Pulumi that is killed may leave half a line. */
function eventIn(line: string): Partial<EngineEvent> {
  try {
    return JSON.parse(line);
  } catch {
    return {};
  }
}

/** Reads a file as it grows, until its writer has ended. */
async function* follow(file: FileHandle, writer: Promise<unknown>): AsyncGenerator<Buffer> {
  let hasEnded = false;
  void Promise.allSettled([writer]).then(() => (hasEnded = true));
  for (;;) {
    const isLast = hasEnded;
    const { buffer, bytesRead } = await file.read({ buffer: Buffer.allocUnsafe(2 ** 16) });
    if (bytesRead > 0) yield buffer.subarray(0, bytesRead);
    else if (isLast) return;
    else await pause(LOOK_MS);
  }
}
