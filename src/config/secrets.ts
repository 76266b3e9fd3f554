import { formatPath, isPlainObject, mapLeaves, type Path } from "../manifest";
import { isPublished } from "./published";
import type { Secrecy } from "./secrecy";
import { allows, howToAllow } from "./unsafe";

/** Why a value cannot be the secret that was meant. `args` are all of the settings. */
export function flawOfSecret(secrecy: Secrecy | undefined, value: unknown, args: unknown): string | undefined {
  if (!secrecy || secrecy.isFile) return undefined;
  if (typeof value === "number") return "must be text. Put it in quotes.";
  if (typeof value !== "string") return undefined;
  if (/[\r\n]$/.test(value)) return "ends with a line break, which would be part of it. In YAML, write `|-` for `|`.";
  return isPublished(value) && !allows(args as object, "publishedCredentials")
    ? `is a credential that upstream publishes. Choose another. ${howToAllow("publishedCredentials")}`
    : undefined;
}

/**
 * The problems of the secrets in `args`, none of which is quoted. Unquoted YAML splits a secret at a comma and reads one
 * in braces as a map, so a key with no value in or beside a secret may be a piece of it.
 */
export function secretProblems(args: unknown, secrecyOf: (path: Path) => Secrecy | undefined): string[] {
  const problems = new Set<string>();
  mapLeaves(args, (value, path) => {
    const flaw = flawOfSecret(secrecyOf(path), value, args);
    if (flaw) problems.add(`${formatPath(path)}: ${flaw}`);
    if (value !== null || secrecyOf(path)) return;
    const parent = path.slice(0, -1);
    const holder: unknown = parent.reduce((map, key) => map[key], args as Record<string, never>);
    const beside = Object.keys(isPlainObject(holder) ? holder : {}).map((key) => [...parent, key]);
    const secret = [parent, ...beside].find(secrecyOf);
    if (secret)
      problems.add(
        `${formatPath(secret)}: a key in or beside it has no value. Put the secret in quotes if it has a comma or braces, or else remove that key.`,
      );
  });
  return [...problems];
}
