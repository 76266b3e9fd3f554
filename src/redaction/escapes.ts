// No two programs escape the same characters, so a line is decoded, where a list of a secret's spellings would miss one.
import type { Span } from "./span";

interface Escaping {
  readonly pattern: RegExp;
  decode(escape: string): string;
}

/** A URL in an error in a JSON log has been escaped three times. */
const DEEPEST = 3;
const HEX = "[0-9a-fA-F]";
const CONTROLS: Record<string, string> = { n: "\n", r: "\r", t: "\t", b: "\b", f: "\f" };
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

/** Matches the bytes of one character in UTF-8, each in hexadecimal after this prefix. */
function bytesAfter(prefix: string): string {
  const more = `(?:${prefix}[89abAB]${HEX})`;
  return `${prefix}(?:[cdCD]${HEX}${more}|[eE]${HEX}${more}{2}|[fF][0-4]${more}{3}|${HEX}{2})`;
}

function fromBytes(escape: string): string {
  const bytes = Buffer.from(escape.replace(/%|\\x/g, ""), "hex");
  return bytes.toString(bytes.length === 1 ? "latin1" : "utf8");
}

function fromCode(code: number): string {
  return code <= 0x10ffff ? String.fromCodePoint(code) : "\ufffd";
}

const ESCAPINGS: readonly Escaping[] = [
  { pattern: new RegExp(bytesAfter("%"), "g"), decode: fromBytes },
  // JSON, YAML in double quotes, and the quoted strings of Go, Python and the shells.
  {
    pattern: new RegExp(String.raw`${bytesAfter("\\\\x")}|\\u${HEX}{4}|\\U${HEX}{8}|\\.`, "g"),
    decode(escape) {
      if (escape.length === 2) return CONTROLS[escape[1]] ?? escape[1];
      return escape[1] === "x" ? fromBytes(escape) : fromCode(parseInt(escape.slice(2), 16));
    },
  },
  {
    pattern: /&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[\da-fA-F]{1,6});/g,
    decode: (escape) => ENTITIES[escape.slice(1, -1)] ?? fromCode(Number(`0${escape.slice(2, -1)}`)),
  },
  // YAML and SQL in single quotes, and the shells.
  { pattern: /'\\''|'"'"'|''/g, decode: () => "'" },
];

/** The decoded text, and for each position in it the position in `text`. Undefined if nothing in it is escaped. */
function decoded(text: string, { pattern, decode }: Escaping): { plain: string; origins: number[] } | undefined {
  if (text.search(pattern) < 0) return undefined;
  const origins: number[] = [];
  let copied = 0;
  const plain = text.replace(pattern, (escape: string, at: number) => {
    const character = decode(escape);
    while (copied < at) origins.push(copied++);
    for (let unit = 0; unit < character.length; unit++) origins.push(at);
    copied += escape.length;
    return character;
  });
  while (copied <= text.length) origins.push(copied++);
  return { plain, origins };
}

function inDecodings(text: string, find: (text: string) => Span[], depth: number): Span[] {
  if (!/[%\\&']/.test(text)) return [];
  return ESCAPINGS.flatMap((escaping) => {
    const { plain, origins } = decoded(text, escaping) ?? {};
    if (plain === undefined || !origins) return [];
    const spans = find(plain).concat(depth > 1 ? inDecodings(plain, find, depth - 1) : []);
    return spans.map(([start, end]): Span => [origins[start], origins[end]]);
  });
}

/** What `find` finds in a text as it stands, and in each of its lines once that is decoded. */
export function spansThroughEscapes(text: string, find: (text: string) => Span[]): Span[] {
  const escaped = [...text.matchAll(/[^\n]+/g)].flatMap(({ 0: line, index }) =>
    inDecodings(line, find, DEEPEST).map(([start, end]): Span => [index + start, index + end]),
  );
  return find(text).concat(escaped);
}
