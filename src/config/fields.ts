import type { Input } from "@pulumi/pulumi";
import { z } from "zod";
import { suggest } from "../errors";
import {
  DNS_LABEL,
  DNS_NAME,
  IMAGE,
  isPlainObject,
  LABEL_KEY,
  LABEL_VALUE,
  mapLeaves,
  parseQuantity,
  shownKey,
} from "../manifest";
import { CHOICES } from "./secrecy";

/**
 * Takes the place of an Output, a promise or a secret while arguments are checked. It is a symbol, described by its
 * placeholder, because no other schema accepts one.
 */
function isDeferred(value: unknown): value is symbol {
  return typeof value === "symbol";
}

/**
 * A schema that accepts the interface `Settings`. A schema that another file uses needs this annotation, because
 * TypeScript drops the comments of fields that it copies into another file's declarations.
 */
export type Named<Schema extends z.ZodType, Settings> = z.ZodType<z.output<Schema>, Settings>;

/** A union that looks at the value first, so that an error is about the one shape that was meant. */
export function choose<Schema extends z.ZodType>(
  pick: (value: unknown) => Schema,
): z.ZodType<z.output<Schema>, z.input<Schema>> {
  const union = z.any().transform((value, context) => {
    const result = pick(value).safeParse(value, { error: explain });
    for (const issue of result.error?.issues ?? [])
      context.issues.push({ ...issue, input: value } as z.core.$ZodRawIssue);
    return result.data as z.output<Schema>;
  });
  CHOICES.set(union, pick);
  return union;
}

const deferred = z.symbol().transform(({ description }) => description);

/** A setting that may be an Output. A placeholder then takes its place, and its value is checked once it is known. */
export function leaf<T>(schema: z.ZodType<string | number, T>): z.ZodType<string, Input<T>> {
  return choose((value): z.ZodType => (isDeferred(value) ? deferred : schema)).transform(String) as z.ZodType<
    string,
    Input<T>
  >;
}

export function object<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const advise = (key: string): string =>
    shownKey(key) === key
      ? `unknown key. ${suggest(key, Object.keys(shape))}`
      : "unknown key. Put a colon and a space between a key and its value.";
  return z.strictObject(shape, {
    error: (issue) => (issue.code === "unrecognized_keys" ? issue.keys.map(advise).join("\n") : undefined),
  });
}

export function text(pattern: RegExp, expected: string): z.ZodString {
  return z.string().regex(pattern, { error: (issue) => `must be ${expected}.${smartQuoteAdvice(issue.input)}` });
}

function smartQuoteAdvice(input: unknown): string {
  const isCurly = typeof input === "string" && /[‘’“”„]/.test(input);
  return isCurly ? ` It has smart quotes, which YAML reads as part of the text: use straight ones (").` : "";
}

/** Text with no form of its own. A value wrapped in smart quotes was meant to be quoted, and would be misread. */
export const anyText = text(/^(?![‘“„].*[’”“]$)/s, "text without quotes around it");

type Data = Record<string, unknown>;

/** Manifests and patches: any plain data, with Outputs anywhere in it. */
export const data: z.ZodType<Data, Data> = choose((value) =>
  isPlainObject(value) ? z.any() : z.record(z.string(), z.unknown()),
).transform((value): Data => mapLeaves(value, (each) => (isDeferred(each) ? each.description : each)));

export const label = text(DNS_LABEL, "lower-case letters, digits and hyphens, 63 at most");
export const dnsName = text(DNS_NAME, "a lower-case DNS name, with no scheme, port or path");
export const labelKey = text(LABEL_KEY, "a name with an optional prefix, such as example.com/name");
export const labelValue = text(LABEL_VALUE, "a label value: letters, digits, '-', '_' and '.'");
/** What a user's name is made of. Istio would read a `*` as a wildcard, and names with a colon are Kubernetes' own. */
const IN_NAME = String.raw`\p{L}\p{M}\w.%+'#|=&!~/\-`;
export const email = text(new RegExp(`^[${IN_NAME}]+@[\\p{L}\\p{M}\\d.-]+$`, "u"), "an email address");
/** It is an email address unless the login names users by another claim. */
export const person = text(new RegExp(`^[${IN_NAME}@]+$`, "u"), "an email address, or a user's name");
/** These land inside other programs' configuration files, so they may hold no quote, backslash, dollar or space. */
export const url = text(/^https?:\/\/[\w.~:/?#@!&()*+;=%[\]-]+$/, "an http or https URL");
export const word = text(/^[\w.~:/@+=-]+$/, "letters, digits and . _ ~ : / @ + = -");
export const image = text(IMAGE, "an image, such as registry.example.com/team/name:tag");
export const port = z.int().min(1).max(65535);

const quantityText = text(/^\d+(\.\d+)?([mkMGTPE]|[KMGTPE]i)?$/, 'a quantity, such as "500m" or "20Gi"');
const amount = z.number().nonnegative();
/** A Kubernetes quantity, such as `"500m"`, `"2Gi"` or `4`. */
export type Quantity = Input<string | number>;
const plainQuantity = choose((value) => (typeof value === "number" ? amount : quantityText));
const MEBIBYTE = 2 ** 20;

/** A number with no unit is bytes, and `m` is thousandths. */
function whyNoSize(given: string | number): string | undefined {
  const bytes = parseQuantity(given);
  const digits = parseFloat(String(given));
  return bytes > 0 && bytes < MEBIBYTE ? `is less than 1Mi. Write ${digits}Mi or ${digits}Gi.` : undefined;
}

function whyNoCount(given: string | number): string | undefined {
  const digits = parseFloat(String(given));
  return /[MGTPE]$|i$/.test(String(given))
    ? `has a unit of bytes. Write ${digits}, or ${digits}m for thousandths.`
    : undefined;
}

function quantityWhere(whyNot: typeof whyNoSize): z.ZodType<string, Quantity> {
  return leaf(plainQuantity.refine((given) => !whyNot(given), { error: ({ input }) => whyNot(input as string) }));
}

export const size = quantityWhere(whyNoSize);
export const count = quantityWhere(whyNoCount);
export const amounts = z.record(labelKey, leaf(plainQuantity)).superRefine((given, context) => {
  for (const [name, value] of Object.entries(given)) {
    const flaw = /(^|\.)(memory|(ephemeral-)?storage)$/.test(name)
      ? whyNoSize(value)
      : /(^|[./])[cg]pu$/.test(name) && whyNoCount(value);
    if (flaw) problem(context, [name], flaw);
    if (/\/(gpu|mig-.*)$/i.test(name) && name !== name.toLowerCase())
      problem(context, [name], `is a resource that no node has. Write ${name.toLowerCase()}.`);
  }
});
export const labels = z.record(labelKey, leaf(labelValue));
export const annotations = z.record(labelKey, leaf(anyText));
export const secretText = leaf(anyText.min(1, { error: "must not be empty." }));

/** One of a few minor versions. `2.2`, `"2.2"`, `"v2.2"` and `"v2.2.0"` are the same. */
export function version<Minor extends string>(tags: Record<Minor, string>): z.ZodType<Minor, string> {
  const minors = Object.keys(tags) as Minor[];
  const find = (given: unknown): Minor | undefined =>
    minors.find((minor) => [minor, tags[minor].slice(1)].includes(String(given).replace(/^v/, "")));
  const known = z.any().refine((value) => !isDeferred(value) && find(value), {
    error: ({ input }) =>
      isDeferred(input)
        ? MUST_BE_PLAIN
        : `must be one of ${minors.map((minor) => `"${minor}" (${tags[minor]})`).join(", ")}.${typeof input === "number" && find(`${input}0`) ? ` YAML reads ${input}0 as ${input}, so put it in quotes.` : smartQuoteAdvice(input)}`,
  });
  return known.transform((value) => find(value) ?? minors[0]);
}

const MUST_BE_PLAIN = "must be a plain value, not an Output, because it decides which objects exist.";
const TYPE_NAMES: Record<string, string> = {
  string: "text",
  int: "a whole number",
  number: "a number",
  boolean: "true or false",
  array: "a list",
  object: "a map",
  record: "a map",
};

/** Words zod's findings as a cause and a fix. It never repeats a value, which might be a secret. */
export function explain(issue: z.core.$ZodRawIssue): string | undefined {
  const { input } = issue;
  if (isDeferred(input)) return MUST_BE_PLAIN;
  if (issue.code === "invalid_value") {
    const values = issue.values.map(String);
    const advice = smartQuoteAdvice(input) || (typeof input === "string" ? ` ${suggest(input, values, "")}` : "");
    return `must be one of ${values.join(", ")}.${advice}`;
  }
  if (issue.code === "invalid_key") return `this key ${issue.issues[0].message}`;
  if (issue.code !== "invalid_type") return undefined;
  if (input === undefined) return "is required.";
  const expected = `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
  if (input === null) return `${expected}, but has no value. Give it one, or remove the key.`;
  const isUnquoted = issue.expected === "string" && typeof input !== "object";
  return `${expected}.${isUnquoted ? " Put it in quotes." : smartQuoteAdvice(input)}`;
}

/** A rule across fields, reported at one of them. */
export function problem(context: z.RefinementCtx, path: PropertyKey[], message: string): void {
  context.addIssue({ code: "custom", path, message });
}

export function exactlyOne(...keys: string[]): (value: Record<string, unknown>, context: z.RefinementCtx) => void {
  return (value, context) => {
    const given = keys.filter((key) => value[key] !== undefined && value[key] !== false);
    if (given.length !== 1) problem(context, [], `give exactly one of ${keys.join(", ")}.`);
  };
}

/** Refuses settings that `key` would leave without effect. */
export function excludes(
  key: string,
  ...others: string[]
): (value: Record<string, unknown>, context: z.RefinementCtx) => void {
  return (value, context) => {
    for (const other of others.filter((each) => value[key] && value[each] !== undefined)) {
      problem(context, [other], `has no effect beside \`${key}\`. Remove one of the two.`);
    }
  };
}

export function distinctList<Item extends z.ZodType>(
  item: Item,
  nameOf: (item: z.output<Item>) => string,
): z.ZodArray<Item> {
  return z.array(item).superRefine((items, context) => {
    const names = items.map(nameOf);
    names.forEach(
      (name, at) => names.indexOf(name) < at && problem(context, [at], `"${name}" is listed twice. Remove one.`),
    );
  });
}
