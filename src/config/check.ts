import type { z } from "zod";
import { KubeflowError } from "../errors";
import {
  CLOUD_STORAGE,
  escapePlaceholders,
  formatPath,
  isPlainObject,
  mapLeaves,
  type Path,
  placeholder,
  shownPath,
} from "../manifest";
import { hasSchemeOrPort } from "./address";
import { explain } from "./fields";
import { type Secrecy, secrecyAt } from "./secrecy";
import { flawOfSecret, secretProblems } from "./secrets";

/** The value behind a placeholder. */
export interface Binding {
  /** Plain, a promise or an Output. */
  readonly value: unknown;
  readonly secret: boolean;
  /** Checks the value once it is known, and returns it as the schema spells it. */
  accept(resolved: unknown): unknown;
}

export interface Checked<Settings> {
  readonly settings: Settings;
  /** By placeholder name. */
  readonly bindings: ReadonlyMap<string, Binding>;
}

/** Whether a value is a promise or an Output. The commands use this too, and they never load Pulumi. */
function isPending(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return ["then", "apply"].some((method) => typeof Reflect.get(value, method) === "function");
}

/** Checks arguments, reporting every problem at once. `scope` keeps one component's placeholders from another's. */
export function check<Schema extends z.ZodType>(
  schema: Schema,
  args: unknown,
  subject: string,
  scope = "",
): Checked<z.output<Schema>> {
  const parse = (input: unknown): z.output<Schema> => {
    const result = schema.safeParse(input, { error: explain });
    if (result.success) return result.data;
    throw new KubeflowError(`${subject} has invalid settings:`, ...result.error.issues.flatMap(describeIssue));
  };
  const secrecyOf = (path: Path): Secrecy | undefined => secrecyAt(schema, args, path);
  const bindings = new Map<string, Binding>();
  const defer = (value: unknown, path: Path): symbol => {
    const secrecy = secrecyOf(path);
    let name = [...(scope ? [scope] : []), ...path].join(".").replace(/[^\w.-]/g, "-");
    while (bindings.has(name)) name += "-";
    const accept = (resolved: unknown): unknown => {
      const refuse = (cause: string): KubeflowError =>
        new KubeflowError(`${subject} has invalid settings:`, `${formatPath(path)}: ${cause}`);
      if (resolved === undefined) throw refuse("its Output resolved to no value.");
      if (secrecy && isPlainObject(resolved))
        throw refuse("an Output must hold the value itself. Write `existingSecret` or `rotation` as a plain value.");
      const reason = whyPlain(path, resolved) ?? flawOfSecret(secrecy, resolved, args);
      if (reason) throw refuse(reason);
      const resolveIn = (input: unknown): unknown => mapLeaves(input, (each) => (each === marker ? resolved : each));
      // Checking a whole list again for each Output in it would take quadratic time. Only an error needs its true position.
      const alone = schema.safeParse(resolveIn(withoutOtherItems(deferred, path)));
      const [settings, keys] = alone.success
        ? [alone.data, path.map((key) => (typeof key === "number" ? 0 : key))]
        : [parse(resolveIn(deferred)), path];
      return keys.reduce((holder, key) => holder?.[key], settings as Record<string, never> | undefined) ?? resolved;
    };
    const marker = Symbol(placeholder(name));
    bindings.set(name, { value, secret: secrecy !== undefined, accept });
    return marker;
  };
  const withPending = mapLeaves(args, (value, path) => (isPending(value) ? defer(value, path) : value));
  const problems = secretProblems(withPending, secrecyOf);
  if (problems.length > 0) throw new KubeflowError(`${subject} has invalid settings:`, ...problems);
  // Plain secrets are checked as they are, and only then hidden.
  parse(withPending);
  const deferred: unknown = mapLeaves(withPending, (value, path) =>
    typeof value === "string" && secrecyOf(path) ? defer(value, path) : value,
  );
  return { settings: parse(escapePlaceholders(deferred)), bindings };
}

/** A copy of the settings in which each list on the way to `path` holds only the item that leads there. */
function withoutOtherItems(settings: unknown, [key, ...rest]: Path): unknown {
  if (key === undefined) return settings;
  const item = withoutOtherItems(Reflect.get(settings as object, key), rest);
  return Array.isArray(settings) ? [item] : { ...(settings as object), [key]: item };
}

/** Whether a setting that may be an Output has a value that may not, because it decides which objects exist. */
export function mustBePlain(path: Path, value: unknown): boolean {
  return whyPlain(path, value) !== undefined;
}

function whyPlain(path: Path, value: unknown): string | undefined {
  if (path.length <= 2 && path.at(-1) === "hostname" && hasSchemeOrPort(String(value)))
    return "an Output must hold the host alone. Give the port as `port`, and leave the scheme to `tls`.";
  if (path.slice(-2).join(".") === "objectStore.host" && value === CLOUD_STORAGE)
    return "Cloud Storage must be named by a plain value, not an Output, because the bundled store stays beside it.";
  return undefined;
}

/**
 * Whether a path in a patch or an object leads to a field that the plan is made from. Such a value cannot be hidden as
 * a secret.
 */
export function isStructural(path: Path): boolean {
  const isContent = path.some((key) => key === "data" || key === "stringData");
  return !isContent && ["apiVersion", "kind", "name", "namespace", "op", "path"].includes(String(path.at(-1)));
}

function describeIssue(issue: z.core.$ZodIssue): string[] {
  if (issue.code === "invalid_key") return [`${shownPath(issue.path)}: ${issue.message}`];
  if (issue.code !== "unrecognized_keys") return [`${formatPath(issue.path) || "settings"}: ${issue.message}`];
  const lines = issue.message.split("\n");
  return issue.keys.map((key, at) => `${shownPath([...issue.path, key])}: ${lines[at]}`);
}
