/** Longer than any run of backticks in the text, so that nothing in it can end the code. */
export function fenceFor(text: string, least: number): string {
  return "`".repeat(Math.max(least, ...(text.match(/`+/g) ?? []).map((run) => run.length + 1)));
}

/** A user's text as Markdown's inline code. */
export function code(text: string): string {
  const fence = fenceFor(text, 1);
  const padding = text.includes("`") ? " " : "";
  return `${fence}${padding}${text.replace(/[\r\n]+/g, " ")}${padding}${fence}`;
}

/** The first few texts as code, and the number of the rest. */
export function listOf(texts: readonly string[], most = 6): string {
  const rest = texts.length - most;
  return texts.slice(0, most).map(code).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}
