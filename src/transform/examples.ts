import type { Manifest } from "../manifest/manifest";

/**
 * Knative and KServe document their ConfigMaps under an `_example` key, and Knative's webhook refuses any change to it.
 * An example that `edit` changes is dropped.
 */
export function guardingExamples(objects: readonly Manifest[], edit: () => void): void {
  const examples = objects
    .filter(({ data }) => data?._example)
    .map((object) => [object, object.data._example] as const);
  edit();
  for (const [{ data, metadata }, before] of examples) {
    if (data._example === before) continue;
    delete data._example;
    delete metadata.annotations?.["knative.dev/example-checksum"];
  }
}
