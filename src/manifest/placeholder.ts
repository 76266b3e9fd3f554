import { fingerprint } from "./digest";
import { HOST_FORMS, PORT_FORMS, STORE_FORMS } from "./host";
import type { Loose } from "./manifest";
import { SIZE_FORMS } from "./quantity";
import { isPlainObject, mapLeaves } from "./walk";

/** A value as it is written between double quotes, in JSON and in YAML. */
function inQuotes(value: string): string {
  return JSON.stringify(String(value)).slice(1, -1);
}

/** What a placeholder can ask to be done to its value, once that is known. */
const FILTERS = { sha256: fingerprint, inQuotes, ...HOST_FORMS, ...PORT_FORMS, ...STORE_FORMS, ...SIZE_FORMS };

export type Filter = keyof typeof FILTERS;

/**
 * A placeholder stands in a manifest for a value that is secret or not yet known. Transforms and the planner treat it
 * as text, and the engine binds it in the one string that holds it.
 */
export interface Placeholder {
  text: string;
  name: string;
  filters: Filter[];
}

const PLACEHOLDER = new RegExp(
  String.raw`\(\(kubeflow:([\w.-]+)((?:\|(?:${Object.keys(FILTERS).join("|")}))*)\)\)`,
  "g",
);
const PLACEHOLDER_OR_ESCAPED = new RegExp(String.raw`${PLACEHOLDER.source}|\(\(kubeflow~+:`, "g");

export function placeholder(name: string): string {
  return `((kubeflow:${name}))`;
}

export function placeholdersIn(text: string): Placeholder[] {
  if (!text.includes("((kubeflow:")) return [];
  return [...text.matchAll(PLACEHOLDER)].map(([whole, name, filters]) => ({
    text: whole,
    name,
    filters: filters.split("|").slice(1) as Filter[],
  }));
}

/** Whether the value is one placeholder and nothing else, so that it may turn out to have any type. */
export function isPlaceholder(value: unknown): boolean {
  return typeof value === "string" && placeholdersIn(value)[0]?.text === value;
}

/** Applies a filter to a value now, or to a placeholder's value later. */
export function filtered(text: string, filter: Filter): string {
  return isPlaceholder(text) ? `${text.slice(0, -2)}|${filter}))` : FILTERS[filter](text);
}

/**
 * Adds a `~` to any text of the user's that looks like a placeholder, so that it cannot name a secret. `fill` removes
 * it again.
 */
export function escapePlaceholders(data: unknown): Loose {
  const escape = (text: string): string => text.replace(/\(\(kubeflow(?=~*:)/g, "$&~");
  return mapLeaves(data, (leaf) => (typeof leaf === "string" ? escape(leaf) : leaf), escape);
}

/** Whether `fill` could change any part of this text. */
export function needsFilling(text: string): boolean {
  return text.includes("((kubeflow");
}

/**
 * Puts in the values, which are given by name, and restores escaped text. It makes one pass, so that a value which looks
 * like a placeholder stays text. A lone placeholder keeps its value's type, and one with no value stays as it is.
 */
export function fill(text: string, values: ReadonlyMap<string, unknown> = new Map()): unknown {
  const valueOf = ({ text: whole, name, filters }: Placeholder): unknown =>
    values.has(name) ? filters.reduce((value, filter) => FILTERS[filter](value as string), values.get(name)) : whole;
  if (isPlaceholder(text)) return valueOf(placeholdersIn(text)[0]);
  return text.replace(PLACEHOLDER_OR_ESCAPED, (match, name) =>
    name ? String(valueOf(placeholdersIn(match)[0])) : match.replace("~", ""),
  );
}

/** A copy of plain data with `fill` applied to every key and text. */
export function fillAll(data: unknown, values?: ReadonlyMap<string, unknown>): Loose {
  const change = (leaf: unknown): unknown => (typeof leaf === "string" ? fill(leaf, values) : leaf);
  return mapLeaves(data, change, (key) => String(change(key)));
}

export function hasPlaceholderKey(value: unknown): boolean {
  return isPlainObject(value) && Object.keys(value).some((key) => placeholdersIn(key).length > 0);
}
