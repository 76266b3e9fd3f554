import type { World } from "../worlds";

const clash = (left: World, right: World) => left.isWhole || right.isWhole;

/** The order that ends soonest. Whole platforms go first, while no lane has to be emptied for them. */
export function longestFirst(worlds: Record<string, World>) {
  const rank = ({ isWhole = false, minutes }: World) => Number(isWhole) * 1000 + minutes;
  return Object.fromEntries(Object.entries(worlds).sort(([, left], [, right]) => rank(right) - rank(left)));
}

/** Does `work` for each world, `lanes` at a time. A free lane takes the first world that fits beside those that run. */
export async function inLanes(worlds: Record<string, World>, lanes: number, work: (name: string) => Promise<void>) {
  const waiting = new Set(Object.keys(worlds));
  const running = new Map<string, Promise<unknown>>();
  while (waiting.size + running.size > 0) {
    for (const name of waiting) {
      if (running.size >= lanes || [...running.keys()].some((other) => clash(worlds[name], worlds[other]))) continue;
      waiting.delete(name);
      running.set(
        name,
        work(name).then(() => running.delete(name)),
      );
    }
    await Promise.race(running.values());
  }
}
