/** A part of a text: the position of its first character, and the position after its last. */
export type Span = readonly [start: number, end: number];

/** The spans in order, with those that overlap or touch made one. */
export function merged(spans: readonly Span[]): Span[] {
  const result: [number, number][] = [];
  for (const [start, end] of spans.toSorted(([left], [right]) => left - right)) {
    const last = result.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else if (end > start) result.push([start, end]);
  }
  return result;
}

export function replaced(text: string, spans: readonly Span[], mark: string): string {
  const parts = merged(spans);
  const kept = parts.map(([start], at) => text.slice(parts[at - 1]?.[1] ?? 0, start));
  return [...kept, text.slice(parts.at(-1)?.[1] ?? 0)].join(mark);
}
