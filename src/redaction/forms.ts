// Credentials that nobody has told the redactor of, found by their shape or by the name before them. A pattern here is one
// run of characters, or is tried on a bounded part of the text, and the search goes on after what it has hidden. So the time
// is linear.
import { isHarmless, JUDGED, judgeOf } from "./names";
import type { Span } from "./span";

/** How a JSON Web Token starts, and the tokens of Hugging Face, GitHub, GitLab, OpenAI, Slack, Google and AWS. */
const ISSUED =
  /^(eyJ[\w-]{8}|hf_[A-Za-z\d]{30}|gh[pousr]_[A-Za-z\d]{30}|github_pat_\w{30}|glpat-[\w-]{20}|sk-(proj-|ant-|[A-Za-z\d]{30})|xox[abprs]-\d|AIza[\w-]{35}|ya29\.[\w-]{20}|A[KS]IA[A-Z\d]{16}$)/;
const BCRYPT = /\$2[aby]\$\d\d\$[./\w]{53}/g;
const KEY_EDGE = /-----(BEGIN|END) [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----/g;
/** Parameters that carry a login or sign a URL. */
const IN_A_QUERY = /^(code|state|hmac|key|sig|(x-amz-|x-goog-)?(signature|credential))$/i;

/** What stands between a name and its value. */
const SEPARATOR =
  /^["']?\]?[ \t]{0,8}(?:=>|=(?!=)|:(?![:=]|\/\/))(?:[ \t]{0,8}[|>][-+]?\r?\n\s{0,80}| {0,8}\[(?=["'A-Z]))?/;
const AFTER_FLAG = /^(?:["'], ?(?=["'][^-])| {1,8}(?![-\s]|(?:is|or|and|must|was|to|flag|option) ))/;
/** A variable of a pod, as JSON, YAML and Go print it. */
const AFTER_VARIABLE = /^["']?,?\s{0,80}["']?[vV]alue["']?: ?/;
const SCHEME = /^(?:Bearer|Basic|Token|ApiKey|Negotiate|Digest) /i;
/** As in `failed to refresh token: connection refused`. */
const PROSE = /^(?:[A-Za-z][a-z']*,? (?![\w-]+[=:]\S)[^\s#]|[\w.-]+: |"[^"]*" [a-z]+ |(?:Get|Post) ")/;
const NEXT_PAIR = /^(?:[&,;][\w.-]{1,40}[=:]|,\\{0,3}["'][\w./-]{1,36}\\{0,3}["']:|\)%)/;

/** The value that starts here: what is in its quotes, or else up to a space or the next pair. It looks no further than `limit`. */
function valueAt(text: string, at: number, limit: number, isWholeLine: boolean): Span {
  const quote = /["'`]/.test(text[at] ?? "") ? text[at] : undefined;
  const start = quote ? at + 1 : at;
  const last = Math.min(limit, text.length);
  let end = start;
  for (; end < last && text[end] !== "\n"; end++) {
    const character = text[end];
    if (quote) {
      if (character === "\\" || (character === "'" && quote === "'" && text[end + 1] === "'")) end++;
      else if (character === quote) break;
    } else if (!isWholeLine) {
      const next = text.slice(end, end + 42);
      if (/^(\s|["'`](?![\w!@#$%^&*]))/.test(next) || NEXT_PAIR.test(next)) break;
    }
  }
  if (!quote && !isWholeLine) while (end > start && /[,;)\]}\\]/.test(text[end - 1])) end--;
  return [start, Math.min(end, text.length)];
}

/** The credential that follows the word between `start` and `end`, if that word names one. */
function namedBy(text: string, start: number, end: number): Span | undefined {
  const word = text.slice(start, end);
  const isParameter = /[?&]/.test(text[start - 1] ?? "") && IN_A_QUERY.test(word);
  const isSession = word.startsWith("oauth2_proxy") && text[end] === "=";
  const isScheme = /^(Bearer|Basic)$/.test(word) && text[end] === " ";
  const isLogin = /^(-u|--user)$/.test(word);
  const judge =
    isParameter || isSession
      ? (value: string): boolean => !isHarmless(value)
      : isScheme
        ? (value: string): boolean => /^[\w.~+/=-]{8,}$/.test(value) && !/^[A-Z]?[a-z-]+(\.|=.*)?$/.test(value)
        : isLogin
          ? (value: string): boolean => /^[\w.@-]*[A-Za-z][\w.@-]*:[^/]/.test(value) && !value.includes(":$")
          : judgeOf(word);
  if (!judge) return undefined;
  const ahead = text.slice(end, end + JUDGED);
  const assigned = SEPARATOR.exec(ahead)?.[0];
  const gap = isScheme
    ? " "
    : (assigned ?? AFTER_VARIABLE.exec(ahead)?.[0] ?? (word[0] === "-" ? AFTER_FLAG.exec(ahead)?.[0] : undefined));
  if (gap === undefined) return undefined;
  // After `name=` a space ends an empty value, and after `name =` or `name:` it does not.
  const spaces = assigned === "=" ? "" : (/^[ \t]*/.exec(ahead.slice(gap.length))?.[0] ?? "");
  const rest = ahead.slice(gap.length + spaces.length);
  const scheme = SCHEME.exec(rest)?.[0] ?? "";
  if (assigned === ":" && spaces && !scheme && PROSE.test(rest)) return undefined;
  const isCopy = word === "last-applied-configuration";
  if (!isCopy && /^(\{["'\s]|\[[\s{\]]|map\[|\\["'])/.test(rest)) return undefined;
  const at = end + gap.length + spaces.length + scheme.length;
  const isWholeLine = isCopy || (/^cookie$/i.test(word) && assigned === ":");
  if (!judge(text.slice(...valueAt(text, at, at + JUDGED, isWholeLine)))) return undefined;
  return valueAt(text, at, Infinity, isWholeLine);
}

function inWords(text: string): Span[] {
  const spans: Span[] = [];
  const words = /[\w.-]+/g;
  let mysqlUntil = -1;
  for (let match = words.exec(text); match; match = words.exec(text)) {
    const [word, start, end] = [match[0], match.index, words.lastIndex];
    if (/^(mysql|mariadb)/.test(word)) mysqlUntil = end + JUDGED;
    // MySQL's clients take the password directly after the flag.
    const isAttached = start < mysqlUntil && /^-p\S/.test(text.slice(start, start + 3));
    const span =
      isAttached && !isHarmless(text.slice(...valueAt(text, start + 2, start + JUDGED, false)))
        ? valueAt(text, start + 2, Infinity, false)
        : ISSUED.test(word) && (!word.startsWith("eyJ") || word.includes("."))
          ? ([start, end] as const)
          : namedBy(text, start, end);
    if (!span) continue;
    spans.push(span);
    words.lastIndex = Math.max(end, span[1]);
  }
  return spans;
}

/** The password in a URL, or in the address of a database as Go's driver for MySQL writes it. It may hold `@` and `/`. */
function passwordIn(address: string): Span | undefined {
  const first = address.indexOf("@");
  if (first < 0) return undefined;
  const query = address.slice(first).search(/\?\w{1,40}=|@sha256:/);
  const end = address.lastIndexOf("@", query < 0 ? Infinity : first + query - 1);
  const hasDriver = /^@(tcp|unix)\(/.test(address.slice(end, end + 6));
  // A number and a slash after the colon are a port and a path.
  const user =
    /:\/\/[^/:[?]{0,100}:(?!\d{1,5}[/?,])/.exec(address) ?? (hasDriver ? /\w:(?!\/\/)/.exec(address) : undefined);
  const start = user ? user.index + user[0].length : Infinity;
  return start < end && !isHarmless(address.slice(start, end)) ? [start, end] : undefined;
}

function inAddresses(text: string): Span[] {
  if (!text.includes("@")) return [];
  return [...text.matchAll(/[^\s"]+/g)].flatMap(({ 0: address, index }): Span[] => {
    const span = passwordIn(address);
    return span ? [[index + span[0], index + span[1]]] : [];
  });
}

/** A key whose start or end has been cut off is hidden as far as the text goes. */
function privateKeys(text: string): Span[] {
  const edges = [...text.matchAll(KEY_EDGE)];
  return edges.flatMap(({ 0: edge, 1: side, index }, at): Span[] => {
    const next = edges.at(at + 1);
    if (side === "BEGIN") return [[index, next ? next.index + next[0].length : text.length]];
    return at === 0 ? [[0, index + edge.length]] : [];
  });
}

export function formsIn(text: string): Span[] {
  const hashes = [...text.matchAll(BCRYPT)].map(({ 0: hash, index }): Span => [index, index + hash.length]);
  return inWords(text).concat(inAddresses(text), privateKeys(text), hashes);
}
