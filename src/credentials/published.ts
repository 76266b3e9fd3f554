import type { Common } from "../config/common";
import { holdsPublished, isPublished } from "../config/published";
import { refuseUnless } from "../config/unsafe";
import { idOf, isCrd, type Manifest } from "../manifest";

function hasPublished(object: Manifest): boolean {
  if (object.kind !== "Secret") return !isCrd(object) && holdsPublished(JSON.stringify(object).replaceAll("\\n", " "));
  const decoded = Object.entries<string>(object.data ?? {}).map(([key, value]) => [
    key,
    Buffer.from(String(value), "base64").toString(),
  ]);
  return [...decoded, ...Object.entries<string>(object.stringData ?? {})].some(
    ([key, value]) => (/password|secret/i.test(key) && isPublished(String(value))) || holdsPublished(String(value)),
  );
}

/** A component that is installed as the release has it gets no generated credentials, and a fork may keep one anywhere. */
export function refusePublished(shipped: readonly Manifest[], common: Common): void {
  const holders = shipped.filter(hasPublished).map(idOf);
  if (holders.length === 0) return;
  refuseUnless(
    common,
    "publishedCredentials",
    `lock: the release leaves credentials that upstream publishes in ${holders.join(", ")}.`,
    "Put values of your own there, with `patches` or in your fork.",
  );
}
