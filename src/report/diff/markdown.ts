import { groupBy } from "../../manifest";
import type { Diff } from ".";
import type { Change } from "./changes";
import { code, fenceFor } from "./text";
import type { VersionChange } from "./versions";

/** GitHub refuses a longer comment. Bytes are counted, which is never less than characters. */
export const MOST_BYTES = 65_536;

/** How much is shown. */
interface Detail {
  /** Sentences in a section, and rows in the table. */
  sentences: number;
  objects: number;
  /** Lines for each risky change, and for each other one. */
  risky: number;
  other: number;
  /** Characters in one of those lines. */
  width: number;
}

const EVERYTHING: Detail = {
  sentences: Infinity,
  objects: Infinity,
  risky: Infinity,
  other: Infinity,
  width: Infinity,
};
const LINES = [
  [60, 60],
  [24, 12],
  [24, 0],
  [12, 0],
  [6, 0],
  [3, 0],
  [1, 0],
  [0, 0],
];
const FULL = "`pulumi-kubeflow diff --full` shows everything.";

function entry({ id, action, risks, lines }: Change, mostLines: number, width: number): string {
  const tags = risks.filter((risk) => risk !== action);
  const title = `- **${action}** ${code(id)}${tags.length > 0 ? ` (${tags.join(", ")})` : ""}`;
  if (mostLines === 0 || lines.length === 0) return title;
  const shown = lines
    .slice(0, mostLines)
    .map((line) => (line.length > width ? `${line.slice(0, width)}…` : line).replace(/[\r\n]/g, " "));
  if (lines.length > mostLines) shown.push(`# ${lines.length - mostLines} more lines`);
  const fence = fenceFor(shown.join("\n"), 3);
  return [title, ...[`${fence}diff`, ...shown, fence].map((line) => `  ${line}`)].join("\n");
}

function firstOf(lines: readonly string[], most: number): string[] {
  return lines.length > most
    ? [...lines.slice(0, most), "", `${lines.length - most} more do not fit. ${FULL}`]
    : [...lines];
}

function versionTable(versions: readonly VersionChange[], most: number): string[] {
  const cell = (text: string | undefined): string => (text ? code(text).replaceAll("|", "\\|") : "off");
  const rows = versions.map(
    ({ name, from, to, skipsVersions }) =>
      `| ${cell(name)} | ${cell(from)} | ${cell(to)} | ${skipsVersions ? "**More than one minor version**" : ""} |`,
  );
  return rows.length > 0
    ? [["| Component | From | To | |", "| --- | --- | --- | --- |", ...firstOf(rows, most)].join("\n")]
    : [];
}

function fold(title: string, members: readonly Change[], mostLines: number, width: number): string[] {
  if (members.length === 0) return [];
  const groups = [...groupBy(members, ({ component }) => component)].flatMap(([component, changes]) => [
    `#### ${code(component)}`,
    changes.map((change) => entry(change, mostLines, width)).join("\n"),
  ]);
  return [`<details><summary>${title}: ${members.length}</summary>`, ...groups, "</details>"];
}

function report({ versions, steps, advisories, settings, risks, changes }: Diff, detail: Detail): string {
  const counts = [...groupBy(changes, ({ action }) => action)].map(
    ([action, members]) => `${members.length} to ${action}`,
  );
  const section = (title: string, sentences: string[]): string[] =>
    sentences.length > 0
      ? [
          `### ${title}`,
          firstOf(
            sentences.map((each) => `- ${each}`),
            detail.sentences,
          ).join("\n"),
        ]
      : [];
  const [labels, others] = [true, false].map((wanted) => changes.filter(({ labelsOnly }) => labelsOnly === wanted));
  const shown = [...others, ...labels].slice(0, detail.objects);
  const blocks = [
    `## Kubeflow: ${counts.join(", ") || (settings.length > 0 ? "only settings change" : "no changes")}`,
    ...versionTable(versions, detail.sentences),
    ...section("Steps for you", steps),
    ...section("Data at risk", risks.data),
    ...section("Access", risks.access),
    ...section("Restarts and downtime", risks.restarts),
    ...section("Settings", settings),
    ...section("Open advisories", advisories),
    ...fold(
      "Deletes, replacements, CRDs, RBAC and images",
      shown.filter((each) => each.risks.length > 0),
      detail.risky,
      detail.width,
    ),
    ...fold(
      "Other objects",
      shown.filter((each) => each.risks.length === 0 && !each.labelsOnly),
      detail.other,
      detail.width,
    ),
    ...fold(
      "Labels alone",
      shown.filter((each) => each.labelsOnly),
      detail.other,
      detail.width,
    ),
    ...(shown.length < changes.length ? [`${changes.length - shown.length} more changes do not fit. ${FULL}`] : []),
  ];
  return `${blocks.join("\n\n")}\n`;
}

/** To fit a comment, it gives up detail first, then the least risky objects, and the summary's sentences last. */
export function toMarkdown(diff: Diff, isFull = false): string {
  if (isFull) return report(diff, EVERYTHING);
  const usual = { ...EVERYTHING, sentences: 30, width: 200 };
  const bare = { ...usual, risky: 0, other: 0 };
  const fewer = (most: number): number[] => (most === 0 ? [0] : [most, ...fewer(Math.floor(most * 0.9))]);
  const details = [
    ...LINES.map(([risky, other]) => ({ ...usual, risky, other })),
    ...fewer(diff.changes.length).map((objects) => ({ ...bare, objects })),
    ...fewer(usual.sentences).map((sentences) => ({ ...bare, objects: 0, sentences })),
  ];
  const fits = (detail: Detail): boolean => Buffer.byteLength(report(diff, detail)) <= MOST_BYTES;
  return report(diff, details.find(fits) ?? details[details.length - 1]);
}
