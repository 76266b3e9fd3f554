import type { Manifest } from "../manifest";
import type { Blueprint } from "./blueprint";

/** Gives another blueprint, built with the live copies of what its components read, and lists those that the cluster lacks. */
export async function withLiveObjects(
  given: Blueprint,
  find: (object: Manifest) => Promise<Manifest | undefined>,
): Promise<{ blueprint: Blueprint; missing: Manifest[] }> {
  const results = [...given.results.values()];
  const wanted = results.flatMap(({ reads = [] }) => reads);
  const found = await Promise.all([...wanted, ...results.flatMap(({ mayRead = [] }) => mayRead)].map(find));
  const live = found.filter((object) => object !== undefined);
  return { blueprint: live.length > 0 ? given.copy(live) : given, missing: wanted.filter((_, at) => !found[at]) };
}
