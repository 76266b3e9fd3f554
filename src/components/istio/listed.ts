import { findObject, type Manifest, selects } from "../../manifest";

interface Denial {
  to?: { operation?: { notPaths?: string[]; notMethods?: string[] } }[];
}

/** The paths that `allowOnly` leaves open on a workload. Undefined if its list is not in force there. */
export function listedPathsOf(objects: readonly Manifest[], { metadata, spec }: Manifest): string[] | undefined {
  const policy = findObject(objects, "AuthorizationPolicy", `${metadata.name}-routes`);
  const { labels } = spec.template.metadata;
  const isInForce =
    policy?.spec?.action === "DENY" &&
    selects(policy.spec.selector, labels) &&
    labels["sidecar.istio.io/inject"] === "true" &&
    policy.metadata.annotations?.["istio.io/dry-run"] !== "true";
  const rules: Denial[] = (isInForce && policy.spec.rules) || [];
  const operations = rules.flatMap(({ to = [] }) => to.map(({ operation }) => operation));
  if (!operations.some((operation) => operation?.notMethods)) return undefined;
  return operations.flatMap((operation) => operation?.notPaths ?? []);
}
