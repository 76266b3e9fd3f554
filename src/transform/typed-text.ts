// A user's text stays as it is, wherever a component has put it.
import { mapLeaves } from "../manifest";

/** A value among the user's settings, with the key that it is under. */
export interface Typed {
  key: string;
  text: string;
}

export function textsIn(settings: unknown): Typed[] {
  const texts: Typed[] = [];
  mapLeaves(settings, (text, path) => typeof text === "string" && texts.push({ key: String(path.at(-1)), text }));
  return texts;
}

/** Like `String.replace` with a global pattern that captures nothing, but it leaves a match that lies inside a longer text of the user's. */
export function replacerOf(
  pattern: RegExp,
  typed: readonly Typed[],
): (text: string, change: (match: string) => string) => string {
  const kept = typed.map(({ text }) => text).filter((text) => (text.match(pattern)?.[0] ?? text) !== text);
  const isTyped = (text: string, at: number): boolean =>
    kept.some((value) => {
      const start = text.lastIndexOf(value, at);
      return start >= 0 && at < start + value.length;
    });
  return (text, change) => text.replace(pattern, (match, at: number) => (isTyped(text, at) ? match : change(match)));
}
