/**
 * A placeholder stands in a manifest for a value that is secret or not yet known. Transforms and the planner treat it
 * as text, and the engine binds it in the one string that holds it.
 */
export type Filter = "sha256";

const PLACEHOLDER = /\(\(kubeflow:([\w.-]+)((?:\|\w+)*)\)\)/g;

export interface Placeholder {
  text: string;
  name: string;
  filters: Filter[];
}

export function placeholder(name: string): string {
  return `((kubeflow:${name}))`;
}

/** The placeholder for the same value, passed through one more filter. */
export function filtered(text: string, filter: Filter): string {
  return `${text.slice(0, -2)}|${filter}))`;
}

export function placeholdersIn(text: string): Placeholder[] {
  if (!text.includes("((kubeflow:")) return [];
  return [...text.matchAll(PLACEHOLDER)].map(([whole, name, filters]) => ({
    text: whole,
    name,
    filters: filters.split("|").slice(1) as Filter[],
  }));
}

/** Fills in one pass, so that a value which looks like a placeholder stays text. A lone one keeps its value's type. */
export function fill(text: string, values: ReadonlyMap<string, unknown>): unknown {
  if (values.has(text)) return values.get(text);
  return text.replace(PLACEHOLDER, (whole) => (values.has(whole) ? String(values.get(whole)) : whole));
}
