import { unescape } from "node:querystring";
import { isPlainObject, type Loose, type Manifest, type Path, placeholdersIn } from "../manifest";
import { spansThroughEscapes } from "./escapes";
import { formsIn } from "./forms";
import { Matcher } from "./matcher";
import { isKeyword, isOrdinary, JUDGED, judgeOf } from "./names";
import { merged, replaced, type Span } from "./span";

export const HIDDEN = "[secret]";
/** A shorter text is in nearly every line, and is no secret. */
const SHORTEST = 4;
/** What is only taken for a credential must be this long before it is hidden wherever else it stands. */
const SHORTEST_LEARNT = 6;
/** Upstream's id for the store's key. It opens nothing, and is in the names of objects that messages must give. */
const USUAL_KEY_ID = "minio";
/** Longer base64 is looked for in parts, because programs wrap it and cut it short. */
const PART = 32;
/** Keys of a Secret that say where to connect and as whom, which a diagnosis needs. */
const DESCRIPTIVE_KEY =
  /(^|[-_])(client[-_]id|user|user_?name|host|port|endpoint|region|bucket|database|db_?name|namespace)$|\.crt$/i;

/** A text in some data, with the parts of it that are credentials. */
export interface Found {
  readonly text: string;
  readonly path: Path;
  readonly spans: readonly Span[];
}

/** Takes credentials out of every output: the values that it has been given, however they are escaped, and whatever looks like one. */
export class Redactor {
  private readonly wanted = new Set<string>();
  private matcher: Matcher | undefined;

  /** It also hides what `others` know, now or later. */
  constructor(private readonly others: readonly Redactor[] = []) {}

  /** Takes values that are certainly secret. Whatever is no text is passed over. */
  add(...secrets: readonly unknown[]): this {
    for (const secret of secrets.filter((each) => typeof each === "string")) {
      // A log's lines are indented or stamped one by one, and a file such as a kubeconfig holds secrets of its own.
      const inner = innerSecretsOf(secret);
      for (const part of [secret, ...inner]) this.wantEncoded(part);
      for (const part of [secret, ...inner].flatMap((each) => each.split("\n"))) this.want(part.trim());
      if (!secret.includes("\n")) this.want(secret);
    }
    return this;
  }

  /** Takes the values of these Secrets. */
  addSecrets(secrets: readonly Manifest[]): this {
    for (const [key, value] of secrets.flatMap((secret) => Object.entries(contentOf(secret))))
      if (!DESCRIPTIVE_KEY.test(key) && !isKeyword(value) && placeholdersIn(value).length === 0) this.add(value);
    return this.learn(secrets);
  }

  /** Takes the credentials in objects or settings, so that they are also hidden where no name stands before them. */
  learn(data: unknown): this {
    const plain = [data].flat().map((each: Loose) => (each?.kind === "Secret" ? contentOf(each) : each));
    return this.addDistinct(credentialsIn(plain));
  }

  /** Like `add`, without the values that could be a word or an object's name. */
  addDistinct(values: readonly unknown[]): this {
    for (const value of values)
      if (typeof value === "string" && value.length >= SHORTEST_LEARNT && !isOrdinary(value)) {
        this.want(value);
        this.wantEncoded(value);
      }
    return this;
  }

  text(text: string): string {
    return replaced(text, this.spansIn(text), HIDDEN);
  }

  /** A copy of plain data with no credential in a value or a key. */
  data<T>(data: T): T {
    return this.map(
      data,
      ({ text, spans }) => replaced(text, spans, HIDDEN),
      (key) => replaced(key, this.knownIn(key), HIDDEN),
    );
  }

  /** A copy of plain data, with what `change` gives for each text that holds a credential. */
  map(data: unknown, change: (found: Found) => unknown, changeKey = (key: string): string => key): Loose {
    const copy = (value: unknown, path: Path, holder: Loose): unknown => {
      if (Array.isArray(value)) return value.map((item, at) => copy(item, [...path, at], value));
      if (isPlainObject(value))
        return Object.fromEntries(
          Object.entries(value).map(([key, item]) => [changeKey(key), copy(item, [...path, key], value)]),
        );
      if (typeof value !== "string") return value;
      const spans = merged(this.spansIn(value).concat(byPlace(value, path, holder)));
      return spans.length > 0 ? change({ text: value, path, spans }) : value;
    };
    return copy(data, [], undefined);
  }

  private spansIn(text: string): Span[] {
    return spansThroughEscapes(text, (plain) => this.knownIn(plain).concat(formsIn(plain)));
  }

  private knownIn(text: string): Span[] {
    this.matcher ??= new Matcher(this.wanted);
    return this.matcher.spansIn(text).concat(...this.others.map((other) => other.knownIn(text)));
  }

  private want(text: string): void {
    if (text.length < SHORTEST || text === USUAL_KEY_ID || this.wanted.has(text)) return;
    this.matcher = undefined;
    this.wanted.add(text);
  }

  /** Base64 spells a text in three ways, by where it starts in what was encoded, as a password does after a user's name. */
  private wantEncoded(secret: string): void {
    if (secret.length < SHORTEST) return;
    const bytes = Buffer.from(secret);
    const spellings = [0, 1, 2].map((skipped) => {
      const whole = bytes.subarray(skipped, bytes.length - ((bytes.length - skipped) % 3));
      return whole.toString("base64");
    });
    const padded = bytes.toString("base64");
    for (const spelling of [padded, padded.replaceAll("=", ""), ...spellings.filter(({ length }) => length > SHORTEST)])
      for (const part of partsOf(spelling)) {
        this.want(part);
        this.want(part.replaceAll("+", "-").replaceAll("/", "_"));
      }
  }
}

function partsOf(text: string): string[] {
  const starts = Array.from({ length: Math.ceil(text.length / PART) }, (_, at) => at * PART);
  return starts.map((start) => text.slice(Math.max(0, Math.min(start, text.length - PART)), start + PART));
}

/** A Secret's values as text, by key. */
function contentOf({ data, stringData }: Manifest): Record<string, string> {
  const decoded = Object.entries(data ?? {}).map(([key, value]) => [
    key,
    Buffer.from(String(value), "base64").toString(),
  ]);
  const given = Object.entries(stringData ?? {}).map(([key, value]) => [key, String(value)]);
  return Object.fromEntries([...decoded, ...given]);
}

/** What is a credential by where it stands: under its name, as a variable's value, or after a flag in a list of arguments. */
function byPlace(text: string, path: Path, holder: Loose): Span[] {
  const key = path.at(-1);
  // A SealedSecret is made to be published.
  if (key === undefined || path.at(-2) === "encryptedData") return [];
  const from = (start: number, name: unknown): Span[] =>
    typeof name === "string" && judgeOf(name)?.(text.slice(start)) ? [[start, text.length]] : [];
  if (typeof key === "string") return from(0, key === "value" ? (holder.name ?? holder.key ?? holder.path) : key);
  const [program, before] = [holder[0], holder[key - 1]].map((each) =>
    key > 0 && typeof each === "string" && each.length < JUDGED && /^[\w./-]+$/.test(each) ? each : "",
  );
  const assignment = /^([\w.-]+)=/.exec(text.slice(0, JUDGED));
  const context = `${program} ${before} `;
  return [
    ...(assignment?.[1].startsWith("-") ? from(assignment[0].length, assignment[1]) : []),
    ...(before.startsWith("-") && !text.startsWith("-") ? from(0, before) : []),
    ...(/^-(p|u$|-user$)/.test(text.startsWith("-") ? text : before) ? formsIn(context + text) : []).map(
      ([start, end]): Span => [Math.max(0, start - context.length), end - context.length],
    ),
  ];
}

/** The credentials that some data shows by their names and shapes. One that is in a URL is given decoded too. */
export function credentialsIn(data: unknown): string[] {
  const found: string[] = [];
  new Redactor().map(data, ({ text, spans }) => spans.forEach((span) => found.push(text.slice(...span))));
  return found.flatMap((each) => (each.includes("%") ? [each, unescape(each)] : each));
}

function innerSecretsOf(file: string): string[] {
  // A Docker config's `auth` is the user's name and password, in base64.
  const logins = [...file.matchAll(/"auth": ?"([\w+/=]+)/g)].map(([, encoded]) => {
    const login = Buffer.from(encoded, "base64").toString();
    return login.slice(login.indexOf(":") + 1);
  });
  return credentialsIn(file).concat(logins);
}
