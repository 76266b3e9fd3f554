import type { Common } from "../config/common";
import { holdsPublished, isPublished } from "../config/published";
import { refuseUnless } from "../config/unsafe";
import { containersOf, idOf, isCrd, type Manifest, podSpecOf } from "../manifest";

/** The entries of a Secret or a ConfigMap, and the variables of a workload. */
function namedValuesOf(object: Manifest): [string, unknown][] {
  const data = Object.entries(object.data ?? {}).map(([key, value]): [string, unknown] => [
    key,
    object.kind === "Secret" ? Buffer.from(String(value), "base64").toString() : value,
  ]);
  const variables = containersOf(podSpecOf(object)).flatMap(({ env = [] }) => env);
  return [
    ...data,
    ...Object.entries(object.stringData ?? {}),
    ...variables.map(({ name, value }): [string, unknown] => [name, value]),
  ];
}

function hasPublished(object: Manifest): boolean {
  if (isCrd(object)) return false;
  const named = namedValuesOf(object);
  const texts =
    object.kind === "Secret"
      ? named.map(([, value]) => String(value))
      : [JSON.stringify(object).replaceAll("\\n", " ")];
  return (
    named.some(([key, value]) => /password|secret/i.test(key) && isPublished(String(value))) ||
    texts.some(holdsPublished)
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
