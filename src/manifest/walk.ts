import type { Loose } from "./manifest";

export type Path = readonly (string | number)[];

export function isPlainObject(value: unknown): value is Record<string, Loose> {
  if (typeof value !== "object" || value === null) return false;
  // This does not compare with `Object.prototype`, because a test runner gives each file its own copy of that.
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** Copies plain data, replacing everything that is neither a list nor a map. */
export function mapLeaves(
  data: unknown,
  change: (leaf: unknown, path: Path) => unknown,
  changeKey = (key: string): string => key,
): Loose {
  const copy = (value: unknown, path: Path): unknown => {
    if (Array.isArray(value)) return value.map((item, at) => copy(item, [...path, at]));
    if (!isPlainObject(value)) return change(value, path);
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [changeKey(key), copy(item, [...path, key])]));
  };
  return copy(data, []);
}

/** Rewrites every string value in place. */
export function editStrings(value: unknown, change: (text: string, key: string, holder: Loose) => string): void {
  visitHolders(value, (holder) => {
    for (const key of Object.keys(holder)) {
      if (typeof holder[key] === "string") holder[key] = change(holder[key], key, holder);
    }
  });
}

/** Calls `visit` on every map and list, parents first. */
export function visitHolders(value: unknown, visit: (holder: Loose) => void): void {
  if (typeof value !== "object" || value === null) return;
  visit(value);
  for (const item of Object.values(value)) visitHolders(item, visit);
}

export function formatPath(path: readonly PropertyKey[]): string {
  const part = (key: PropertyKey): string =>
    typeof key === "string" && /^[\w-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
  return path.map(part).join("").replace(/^\./, "");
}

export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) append(groups, keyOf(item), item);
  return groups;
}

export function append<K, T>(groups: Map<K, T[]>, key: K, item: T): void {
  cached(groups, key, () => []).push(item);
}

export function unique<T>(items: Iterable<T>): T[] {
  return [...new Set(items)];
}

/** The value under a key, which `make` supplies the first time that it is asked for. */
export function cached<K, T>(cache: Map<K, T>, key: K, make: () => T): T {
  if (!cache.has(key)) cache.set(key, make());
  return mustGet(cache, key);
}

/** The value under a key that the caller has put there. A missing one is a fault of this library. */
export function mustGet<K, T>(map: ReadonlyMap<K, T>, key: K): T {
  if (!map.has(key)) throw new Error(`Nothing is recorded under ${String(key)}.`);
  return map.get(key) as T;
}

/** YAML reads `{password:secret}` as one key, so an error shows no more of a key than its name. */
export function shownKey(key: string): string {
  return key.replace(/^((?:kubeflow:)?[^:=\s]*[:=\s]?).*/s, (whole, name) => (whole === name ? name : `${name}…`));
}

/** A path that may have such a key in it. */
export function shownPath(path: readonly PropertyKey[]): string {
  return formatPath(path.map((key) => (typeof key === "string" ? shownKey(key) : key)));
}
