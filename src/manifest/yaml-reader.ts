import {
  Composer,
  type CST,
  type Document,
  isAlias,
  isCollection,
  isNode,
  isPair,
  isScalar,
  Lexer,
  LineCounter,
  Parser,
  type Tags,
  visit,
  type YAMLError,
} from "yaml";
import { KubeflowError } from "../errors";
import type { Loose } from "./manifest";
import { mustGet } from "./walk";

/** Far above what the whole platform needs, and below what exhausts the stack or a heap of 1 GB. */
const MOST_DEPTH = 200;
const MOST_TOKENS = 2_000_000;
const MOST_EXPANDED_VALUES = 2_000_000;
const MOST_EXPANDED_CHARACTERS = 50_000_000;

/** Kubernetes reads YAML 1.1, but leaves dates and `12:30` as text. */
function kubernetesTags(tags: Tags): Tags {
  return tags.flatMap((tag): Tags => {
    if (typeof tag === "string" || !tag.test) return [tag];
    if (tag.tag.endsWith(":timestamp") || tag.format === "TIME") return [];
    // The parser takes `.` and `e5` for numbers, though a number needs a digit before any exponent.
    const isDecimal = tag.tag.endsWith(":float") && !tag.test.test(".nan");
    return [isDecimal ? { ...tag, test: new RegExp(`(?=^[-+]?\\.?\\d)${tag.test.source}`) } : tag];
  });
}

export interface Parsed {
  document: Document.Parsed;
  /** `file:line` of an offset in the text, or of the document's start. */
  where(offset?: number): string;
  toData(): Loose;
}

/** Parses a stream. A message names the file and line but quotes nothing, as the line may hold a secret. */
export function parseDocuments(text: string, file: string): Parsed[] {
  // Kubernetes and Pulumi end a line at a lone carriage return too.
  const source = text.replace(/^\uFEFF/, "").replace(/\r(?!\n)/g, "\n");
  const lineCounter = new LineCounter();
  const at = (offset: number): string => `${file}:${lineCounter.linePos(offset).line}`;
  // A key is always text, so that `on` and `y` do not become `true`.
  const composer = new Composer({ version: "1.1", customTags: kubernetesTags, stringKeys: true, uniqueKeys: false });
  return [...composer.compose(tokensOf(source, lineCounter, at))].map((document) => {
    // The parser only warns of a tag that it does not know, and drops it from the value.
    const [error] = [...document.errors, ...document.warnings.filter(({ code }) => code === "TAG_RESOLVE_FAILED")];
    if (error) {
      const line = source.split("\n")[lineCounter.linePos(error.pos[0]).line - 1] ?? "";
      throw new KubeflowError(`${at(error.pos[0])}: ${adviceOn(error, line)}`);
    }
    refuseRepeatedKeys(document, at);
    const where = (offset = document.contents?.range[0] ?? 0): string => at(offset);
    const toData = (): Loose => {
      checkAliases(document, at);
      try {
        return document.toJS({ maxAliasCount: -1 });
      } catch {
        throw new KubeflowError(
          `${where()}: \`<<\` merges something that is not a map.`,
          "Give it a map, or the alias of one.",
        );
      }
    };
    return { document, where, toData };
  });
}

/** Stops at a limit while the text is being read, before the rest of it takes up memory. */
function* tokensOf(source: string, lines: LineCounter, at: (offset: number) => string): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  let count = 0;
  for (const lexeme of new Lexer().lex(source)) {
    for (const token of parser.next(lexeme)) {
      count = 0;
      yield token;
    }
    if (parser.stack.length > MOST_DEPTH)
      throw new KubeflowError(
        `${at(parser.offset)}: maps and lists are nested more than ${MOST_DEPTH} deep, which is the limit.`,
      );
    if (++count > MOST_TOKENS)
      throw new KubeflowError(
        `${at(parser.offset)}: this document passes the limit of ${MOST_TOKENS.toLocaleString("en")} words, spaces and marks.`,
        "Keep manifests in their own files, one object to a document, and name them under `overlays`.",
      );
  }
  yield* parser.end();
}

/** What a node comes to once its aliases are written out. */
interface Extent {
  values: number;
  characters: number;
  depth: number;
}

class OverLimit extends KubeflowError {}

function limitPassedBy({ values, characters, depth }: Extent): string | undefined {
  if (values > MOST_EXPANDED_VALUES) return `stand for more than ${MOST_EXPANDED_VALUES.toLocaleString("en")} values`;
  if (characters > MOST_EXPANDED_CHARACTERS)
    return `stand for more than ${MOST_EXPANDED_CHARACTERS.toLocaleString("en")} characters`;
  return depth > MOST_DEPTH ? `nest maps and lists more than ${MOST_DEPTH} deep` : undefined;
}

/** Measures the document as it is once its aliases are written out, without writing them out. */
function checkAliases(document: Document.Parsed, at: (offset: number) => string): void {
  const anchors = new Map<string, Extent>();
  const extentOf = (node: unknown): Extent => {
    if (!isNode(node)) return { values: 0, characters: 0, depth: 0 };
    const where = (): string => at(node.range?.[0] ?? 0);
    if (isAlias(node) && !anchors.has(node.source))
      throw new KubeflowError(
        `${where()}: a value that starts with * is an alias, and no complete anchor of its name comes before it. If it is text, put it in quotes.`,
      );
    if (isAlias(node)) return mustGet(anchors, node.source);
    // An alias inside its own anchor would never end.
    if (node.anchor) anchors.delete(node.anchor);
    const extent = { values: 1, characters: isScalar(node) ? String(node.value).length : 0, depth: 0 };
    const items: unknown[] = isCollection(node) ? node.items : [];
    for (const part of items.flatMap((item) => (isPair(item) ? [item.key, item.value] : [item])).map(extentOf)) {
      extent.values += part.values;
      extent.characters += part.characters;
      extent.depth = Math.max(extent.depth, part.depth + 1);
    }
    const limit = limitPassedBy(extent);
    if (limit) throw new OverLimit(`${where()}: its aliases ${limit}, which is the limit.`);
    if (node.anchor) anchors.set(node.anchor, extent);
    return extent;
  };
  extentOf(document.contents);
}

/** For a file that another program will read. Any other fault is left to that program, since the file may not be YAML. */
export function refuseHugeAliases(text: string, file: string): void {
  if (!/[\s[{,]\*[\w-]/.test(text) || !text.includes("&")) return;
  try {
    for (const { toData } of parseDocuments(text, file)) toData();
  } catch (error) {
    if (error instanceof OverLimit) throw error;
  }
}

/** The parser's own check compares each key with every other, which takes minutes for a large ConfigMap. */
function refuseRepeatedKeys(document: Document.Parsed, at: (offset: number) => string): void {
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<unknown>();
      for (const key of items.map((pair) => pair.key).filter((each) => isScalar(each))) {
        if (seen.has(key.value) && key.value !== "<<")
          throw new KubeflowError(
            `${at(key.range?.[0] ?? 0)}: this key is already set in the same map. Remove one of the two.`,
          );
        seen.add(key.value);
      }
    },
  });
}

const ADVICE: Partial<Record<YAMLError["code"], string>> = {
  TAB_AS_INDENT: "this line is indented with a tab, which YAML forbids. Indent with spaces.",
  TAG_RESOLVE_FAILED: "a value that starts with ! is a tag, which is not known here. If it is text, put it in quotes.",
  BAD_INDENT: "this line is not in step with those around it. Check its indentation, and that every bracket is closed.",
  BAD_DQ_ESCAPE: "a backslash between double quotes starts an escape, and this one is not valid. Use single quotes.",
  BLOCK_AS_IMPLICIT_KEY:
    "a map starts inside a value. Check the next line's indentation, or put text with a colon in quotes.",
  MISSING_CHAR: "a colon, a space, a comma or a closing quote is missing here or just before.",
  MULTILINE_IMPLICIT_KEY:
    "a key runs over several lines. Check this line's colon, the space after it, and its indentation.",
  NON_STRING_KEY: "a key must be text. If these are a template's braces, put the value in quotes.",
};

/** Advice for what comes along with text that is copied from a web page. The parser's own message would point elsewhere. */
const PASTING_ADVICE: [RegExp, string][] = [
  [/^```/, "this line is a Markdown fence. Remove it, and the closing one."],
  [/\u00A0/, "this line has a no-break space, which YAML does not count as a space. Type the spaces again."],
];

/** The parser's own messages quote the text, so none of them is passed on. */
function adviceOn({ code }: YAMLError, line: string): string {
  return (
    PASTING_ADVICE.find(([pattern]) => pattern.test(line))?.[1] ??
    ADVICE[code] ??
    "this is not valid YAML. Put a value in quotes if it starts with a mark such as | > @ % or `."
  );
}
