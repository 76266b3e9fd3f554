#!/usr/bin/env node
import { inspect, parseArgs } from "node:util";
import { KubeflowError, messageOf, suggest } from "../errors";
import { type Command, type Flags, libraryVersion, note, printExactly, table, UsageError } from "./command";
import { diff } from "./diff";
import { doctor } from "./doctor";
import { fetch } from "./fetch";
import { images } from "./images";
import { lock } from "./lock";
import { plan } from "./plan";
import { render } from "./render";
import { status } from "./status";
import { verify } from "./verify";

const COMMANDS: Record<string, Command> = { render, plan, diff, images, doctor, status, verify, lock, fetch };
const HELP = { help: { type: "boolean", short: "h" } } as const;
const BAD_USAGE = 2;

function help(): string {
  const rows = Object.entries(COMMANDS).map(([name, { summary }]) => [`  ${name}`, summary]);
  return `Usage: pulumi-kubeflow COMMAND [--help]\n\n${table(rows)}`;
}

async function main([name, ...args]: string[]): Promise<number | void> {
  if (name === "--help" || name === "-h" || name === "help") return printExactly(help());
  if (name === "--version") return printExactly(libraryVersion());
  if (!name) throw new UsageError(help());
  if (!Object.hasOwn(COMMANDS, name))
    throw new UsageError(`There is no command "${name}". ${suggest(name, Object.keys(COMMANDS))}`);
  const { usage, summary, options, positionals: [least, most] = [0, 0], run } = COMMANDS[name];
  const line = `Usage: pulumi-kubeflow ${name} ${usage}`;
  let parsed: { values: object; positionals: string[] };
  try {
    parsed = parseArgs({ args, options: { ...options, ...HELP }, allowPositionals: true });
  } catch (error) {
    throw new UsageError(`${messageOf(error).split(". ")[0]}.\n${line}`);
  }
  if ("help" in parsed.values) return printExactly(`${line}\n\n${summary}`);
  if (parsed.positionals.length < least || parsed.positionals.length > most) throw new UsageError(line);
  return run(parsed.values as Flags, parsed.positionals);
}

// A reader such as `head` may close the pipe early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") note(`The output could not be written: ${error.message}`);
  process.exit(error.code === "EPIPE" ? 0 : 1);
});

main(process.argv.slice(2)).then(
  (code) => (process.exitCode = code ?? 0),
  (error: unknown) => {
    const isExpected =
      error instanceof KubeflowError || error instanceof UsageError || (error instanceof Error && "syscall" in error);
    note(isExpected ? messageOf(error) : inspect(error));
    process.exitCode = error instanceof UsageError ? BAD_USAGE : 1;
  },
);
