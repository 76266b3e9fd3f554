import { closest, distance } from "fastest-levenshtein";

/** A failure that the user can act on. Its message says what failed, why, and what to do. */
export class KubeflowError extends Error {
  constructor(summary: string, ...details: string[]) {
    super([summary, ...details.map(indent)].join("\n"));
    this.name = "KubeflowError";
  }
}

/** A release or a fork lacks something that one of the library's changes relies on. */
export class ReleaseMismatch extends KubeflowError {}

export function indent(text: string): string {
  return text.replace(/^/gm, "  ");
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Points from a name that does not exist to the one that was probably meant. `choices` follows if none is close. */
export function suggest(name: string, valid: readonly string[], choices = `Valid: ${valid.join(", ")}.`): string {
  if (valid.length === 0) return "Remove it.";
  const nearest = valid.find((other) => other.toLowerCase() === name.toLowerCase()) ?? closest(name, valid);
  const isTypo = distance(name.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, name.length / 2);
  return isTypo ? `Did you mean "${nearest}"?` : `The nearest is "${nearest}". ${choices}`.trimEnd();
}

/** The `code` of one of Node's own errors, such as `ENOENT`. */
export function codeOf(error: unknown): string {
  return typeof error === "object" && error !== null && "code" in error ? String(error.code) : "";
}
