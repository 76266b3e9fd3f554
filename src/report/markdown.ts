import { groupBy } from "../manifest";
import type { Change } from "./changes";

/** GitHub refuses a longer comment. Bytes are counted, which is never less than characters. */
export const MOST_BYTES = 65_536;
const LONGEST_LINE = 200;
/** The most lines for each risky change, and for each other one. */
const DETAIL_LEVELS = [
  [60, 60],
  [24, 12],
  [24, 0],
  [12, 0],
  [6, 0],
  [3, 0],
  [1, 0],
  [0, 0],
];

/** Longer than any run of backticks in the text, so that nothing in it can end the code. */
function fenceFor(text: string, least: number): string {
  return "`".repeat(Math.max(least, ...(text.match(/`+/g) ?? []).map((run) => run.length + 1)));
}

function code(text: string): string {
  const fence = fenceFor(text, 1);
  const padding = text.includes("`") ? " " : "";
  return `${fence}${padding}${text.replace(/[\r\n]+/g, " ")}${padding}${fence}`;
}

function entry({ id, action, risks, lines }: Change, mostLines: number): string {
  const tags = risks.filter((risk) => risk !== action);
  const title = `- **${action}** ${code(id)}${tags.length > 0 ? ` (${tags.join(", ")})` : ""}`;
  if (mostLines === 0 || lines.length === 0) return title;
  const shown = lines
    .slice(0, mostLines)
    .map((line) => (line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line).replace(/[\r\n]/g, " "));
  if (lines.length > mostLines) shown.push(`# ${lines.length - mostLines} more lines`);
  const fence = fenceFor(shown.join("\n"), 3);
  return [title, ...[`${fence}diff`, ...shown, fence].map((line) => `  ${line}`)].join("\n");
}

function report(all: readonly Change[], shown: readonly Change[], [risky, other]: number[]): string {
  const counts = [...groupBy(all, ({ action }) => action)].map(([action, members]) => `${members.length} to ${action}`);
  const section = (title: string, mostLines: number, members: Change[]): string[] =>
    members.length === 0
      ? []
      : [
          `### ${title}`,
          ...[...groupBy(members, ({ component }) => component)].flatMap(([component, changes]) => [
            `#### ${code(component)}`,
            changes.map((change) => entry(change, mostLines)).join("\n"),
          ]),
        ];
  const blocks = [
    `## Kubeflow: ${counts.join(", ") || "no changes"}`,
    ...section(
      "Risky changes",
      risky,
      shown.filter(({ risks }) => risks.length > 0),
    ),
    ...section(
      "Other changes",
      other,
      shown.filter(({ risks }) => risks.length === 0),
    ),
    ...(shown.length < all.length
      ? [`${all.length - shown.length} more changes do not fit. \`pulumi-kubeflow diff --json\` lists them all.`]
      : []),
  ];
  return `${blocks.join("\n\n")}\n`;
}

/** Gives up detail before it gives up objects, and the least risky objects first. */
export function toMarkdown(changes: readonly Change[]): string {
  const fits = (text: string): boolean => Buffer.byteLength(text) <= MOST_BYTES;
  for (const level of DETAIL_LEVELS) {
    const text = report(changes, changes, level);
    if (fits(text)) return text;
  }
  for (let count = changes.length; ; count = Math.floor(count * 0.95)) {
    const text = report(changes, changes.slice(0, count), [0, 0]);
    if (fits(text)) return text;
  }
}
