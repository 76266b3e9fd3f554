// All that a command says goes through here, and so through the one redactor.
import { Redactor } from "../redaction";

/** It is told of each configuration that is loaded, and of each Secret that is read. */
export const redactor = new Redactor().add(process.env.KUBEFLOW_PASSWORD, process.env.KUBEFLOW_TOKEN?.trim());

/** Writes a line to the standard error. */
export function note(text: string): void {
  console.error(redactor.text(text));
}

export function warn(...warnings: readonly string[]): void {
  for (const warning of warnings) note(`warning: ${warning}`);
}

export function print(text: string): void {
  printExactly(redactor.text(text));
}

export function printJson(data: unknown): void {
  printExactly(redactor.data<object>(JSON.parse(JSON.stringify(data))));
}

/**
 * For names, and for objects whose credentials are out already. Other programs read these, so a password such as `kubeflow`
 * must not be taken out of them. Data is written as JSON.
 */
export function printExactly(output: string | object): void {
  const text = typeof output === "string" ? output : JSON.stringify(output, null, 2);
  process.stdout.write(text.endsWith("\n") ? text : `${text}\n`);
}
