import {
  annotate,
  filtered,
  fingerprint,
  isLongRunning,
  keyFor,
  keyOf,
  placeholdersIn,
  PREFIX,
  referencesOf,
  unique,
} from "../manifest";
import type { Manifest } from "../manifest";

export const CHECKSUMS = { ConfigMap: `${PREFIX}/config-checksum`, Secret: `${PREFIX}/secret-checksum` };

/**
 * Marks each pod template with a checksum of the ConfigMaps and Secrets that it reads, so that a change to one restarts
 * just those pods. `view` can leave out content whose change must restart nothing.
 */
export function addChecksums(
  workloads: readonly Manifest[],
  visible: readonly Manifest[],
  view: (object: Manifest) => Manifest,
): void {
  const byKey = new Map(visible.map((object) => [keyOf(object), object]));
  for (const { metadata, spec } of workloads.filter(isLongRunning)) {
    const references = referencesOf(spec?.template?.spec ?? { containers: [] }).filter(
      ({ use }) => use !== "pulls images with",
    );
    for (const [kind, annotation] of Object.entries(CHECKSUMS)) {
      const names = unique(references.filter((each) => each.kind === kind).map(({ name }) => name)).sort();
      const contents = names
        .flatMap((name) => byKey.get(keyFor("", kind, metadata.namespace, name)) ?? [])
        .map(view)
        .map(({ data, stringData, binaryData }) => ({ ...data, ...stringData, ...binaryData }))
        .filter((content) => Object.keys(content).length > 0);
      if (contents.length === 0) continue;
      const late = unique(placeholdersIn(JSON.stringify(contents)).map(({ text }) => filtered(text, "sha256")));
      annotate(spec.template, { [annotation]: [fingerprint(contents), ...late].join("-") });
    }
  }
}

/**
 * The annotations of a workload's pod template that are derived from something secret. Anyone who can list pods can read
 * them, so they must pass through `keyedFingerprint` before they are sent.
 */
export function secretChecksumsOf({ spec }: Manifest): string[] {
  const annotations: Record<string, string> = spec?.template?.metadata?.annotations ?? {};
  return Object.values(CHECKSUMS).filter(
    (name) => name in annotations && (name === CHECKSUMS.Secret || placeholdersIn(annotations[name]).length > 0),
  );
}
