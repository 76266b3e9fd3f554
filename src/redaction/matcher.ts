import type { Span } from "./span";

const [PLUS, SPACE] = [0x2b, 0x20];
const CODES = 0x10000;
const ROOT = 0;

/** A form writes a space as a plus, so the two count as one character. */
function codeAt(text: string, at: number): number {
  const code = text.charCodeAt(at);
  return code === PLUS ? SPACE : code;
}

/**
 * Finds any number of texts in one pass, by the method of Aho and Corasick. A state is the start of a wanted text. States
 * are numbers, because a few private keys make a hundred thousand of them.
 */
export class Matcher {
  /** By a state and the next character. */
  private readonly next = new Map<number, number>();
  /** By state: the state for the longest end of its text. */
  private readonly fallback = [ROOT];
  /** By state: the length of the longest wanted text that ends there. */
  private readonly found = [0];

  constructor(wanted: Iterable<string>) {
    // All texts grow together, because a state falls back on a shorter one.
    let growing = [...wanted].map((text) => ({ text, state: ROOT }));
    for (let length = 1; growing.length > 0; length++) {
      for (const each of growing) {
        each.state = this.grow(each.state, codeAt(each.text, length - 1));
        if (each.text.length === length) this.found[each.state] = length;
      }
      growing = growing.filter(({ text }) => text.length > length);
    }
  }

  spansIn(text: string): Span[] {
    const spans: Span[] = [];
    let state = ROOT;
    for (let at = 0; at < text.length && this.next.size > 0; at++) {
      state = this.step(state, codeAt(text, at));
      if (this.found[state] > 0) spans.push([at + 1 - this.found[state], at + 1]);
    }
    return spans;
  }

  private grow(parent: number, code: number): number {
    const present = this.next.get(parent * CODES + code);
    if (present !== undefined) return present;
    const fallback = parent === ROOT ? ROOT : this.step(this.fallback[parent], code);
    const state = this.fallback.push(fallback) - 1;
    this.found.push(this.found[fallback]);
    this.next.set(parent * CODES + code, state);
    return state;
  }

  private step(from: number, code: number): number {
    for (let state = from; ; state = this.fallback[state]) {
      const next = this.next.get(state * CODES + code);
      if (next !== undefined || state === ROOT) return next ?? ROOT;
    }
  }
}
