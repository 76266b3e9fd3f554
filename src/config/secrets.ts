import { formatPath, isPlainObject, mapLeaves, type Path } from "../manifest";
import { isPublished } from "./published";
import { allows, howToAllow } from "./unsafe";

/** Values under these keys are treated as secrets even when they are given as plain text. */
const SECRET_KEYS = new Set([
  "password",
  "clientSecret",
  "accessKey",
  "secretKey",
  "cookieSecret",
  "databasePassword",
  "objectStoreAccessKey",
  "objectStoreSecretKey",
]);
/** These secrets are whole files. */
const FILE_KEYS = new Set(["kubeconfig", "privateKey", "dockerConfigJson"]);
/** Dex reads the keys of a connector's `config` in any case, and each type has its own. */
const CONNECTOR_SECRET = /(pw|password|secret|token)$/i;

/** Below these the keys are the user's, so `password` may be a label or a field of a schema. */
const FREE_FORM_KEYS = new Set(["patches", "objects", "runtimes", "selector", "podDefaults"]);

export function isSecretPath(path: Path): boolean {
  const key = String(path.at(-1));
  const isSecret =
    SECRET_KEYS.has(key) || FILE_KEYS.has(key) || (path.includes("connectors") && CONNECTOR_SECRET.test(key));
  return isSecret && !path.some((each) => FREE_FORM_KEYS.has(String(each)));
}

/** Why a value cannot be the secret that was meant. `args` are all of the settings. */
export function flawOfSecret(path: Path, value: unknown, args: unknown): string | undefined {
  if (!isSecretPath(path) || FILE_KEYS.has(String(path.at(-1)))) return undefined;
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
export function secretProblems(args: unknown): string[] {
  const problems = new Set<string>();
  mapLeaves(args, (value, path) => {
    const flaw = flawOfSecret(path, value, args);
    if (flaw) problems.add(`${formatPath(path)}: ${flaw}`);
    if (value !== null || isSecretPath(path)) return;
    const parent = path.slice(0, -1);
    const holder: unknown = parent.reduce((map, key) => map[key], args as Record<string, never>);
    const beside = Object.keys(isPlainObject(holder) ? holder : {}).map((key) => [...parent, key]);
    const secret = [parent, ...beside].find(isSecretPath);
    if (secret)
      problems.add(
        `${formatPath(secret)}: a key in or beside it has no value. Put the secret in quotes if it has a comma or braces, or else remove that key.`,
      );
  });
  return [...problems];
}
