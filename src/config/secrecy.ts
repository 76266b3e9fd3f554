import type { z } from "zod";
import type { Loose, Path } from "../manifest";

type Schema = z.core.$ZodType;

/** What a secret setting says of itself. */
export interface Secrecy {
  /** The secret is a whole file, so it may end with a line break. */
  readonly isFile?: boolean;
  /** The setting is a free-form map, and the secrets in it are the values under the keys that match. */
  readonly keys?: RegExp;
}

const SECRETS = new WeakMap<Schema, Secrecy>();

/** For each union that `choose` has made: the function that picks its schema. Zod cannot see into such a union. */
export const CHOICES = new WeakMap<Schema, (value: unknown) => Schema>();

/** Declares that a setting is secret even when it is given as plain text. */
export function secret<Setting extends z.ZodType>(schema: Setting, secrecy: Secrecy = {}): Setting {
  const copy = schema.clone();
  SECRETS.set(copy, secrecy);
  return copy;
}

/** A clone or a refinement of a schema has that schema as its parent. */
function inherited<T>(declared: WeakMap<Schema, T>, schema: Schema | undefined): T | undefined {
  return schema && (declared.get(schema) ?? inherited(declared, schema._zod.parent));
}

/** Follows a path through a schema and the settings given for it. Undefined unless it leads to a declared secret. */
export function secrecyAt(schema: Schema | undefined, value: Loose, path: Path): Secrecy | undefined {
  if (!schema) return undefined;
  const secrecy = inherited(SECRETS, schema);
  if (secrecy) return (secrecy.keys?.test(String(path.at(-1))) ?? path.length === 0) ? secrecy : undefined;
  const { def } = (schema as z.core.$ZodTypes)._zod;
  const wrapped = def.type === "pipe" ? def.in : "innerType" in def ? def.innerType : undefined;
  const inner = inherited(CHOICES, schema)?.(value) ?? wrapped;
  if (inner) return secrecyAt(inner, value, path);
  const [key, ...rest] = path;
  if (key === undefined) return undefined;
  const item = def.type === "array" ? def.element : def.type === "record" ? def.valueType : undefined;
  const field = def.type === "object" && Object.hasOwn(def.shape, key) ? def.shape[String(key)] : undefined;
  return secrecyAt(item ?? field, value?.[key], rest);
}
