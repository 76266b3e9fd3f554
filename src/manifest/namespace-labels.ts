import { annotate, type Manifest, PREFIX } from "./manifest";
import type { Labels } from "./selector";

/**
 * On an object whose controller makes a namespace: the labels for that namespace, as `key=value` with commas between.
 * Neither mark can be in a label.
 */
const LABELS = `${PREFIX}/namespace-labels`;

export function withNamespaceLabels(maker: Manifest, labels: Labels = {}): Manifest {
  const pairs = Object.entries(labels).map(([key, value]) => `${key}=${value}`);
  if (pairs.length > 0) annotate(maker, { [LABELS]: pairs.sort().join(",") });
  return maker;
}

export function namespaceLabelsOf(maker: Manifest | undefined): Labels {
  const listed: string | undefined = maker?.metadata.annotations?.[LABELS];
  return Object.fromEntries(listed?.split(",").map((pair) => pair.split("=")) ?? []);
}
