import { type Manifest, PARTIAL } from "../../manifest";
import { PROFILE_ACCOUNTS } from "./provides";

/** What a container gets if it asks for nothing. Argo's executor and Pipelines' driver and launcher are such containers. */
const DEFAULTS = {
  requests: { cpu: "100m", memory: "128Mi", "ephemeral-storage": "256Mi" },
  limits: { cpu: "1", memory: "2Gi", "ephemeral-storage": "2Gi" },
};

/** A quota on a resource refuses every container that does not state an amount of it, so each is given a default. */
export function limitRangeFor(namespace: string, quota: Record<string, string> = {}): Manifest[] {
  const pick = (bound: keyof typeof DEFAULTS, prefixes: string[]): Record<string, string> | undefined => {
    const amounts = Object.entries(DEFAULTS[bound]).filter(([name]) =>
      prefixes.some((prefix) => prefix + name in quota),
    );
    return amounts.length > 0 ? Object.fromEntries(amounts) : undefined;
  };
  const [defaultRequest, limits] = [pick("requests", ["", "requests.", "limits."]), pick("limits", ["limits."])];
  if (!defaultRequest) return [];
  const spec = { limits: [{ type: "Container", defaultRequest, ...(limits && { default: limits }) }] };
  return [{ apiVersion: "v1", kind: "LimitRange", metadata: { name: "quota-defaults", namespace }, spec }];
}

/**
 * The accounts that users' pods run as, for pull secrets to be added to. Controllers make them, so only that field is
 * ours. A PodDefault that selects every pod would not do, because the notebook form fails on one with no label.
 */
export function accountsOf(namespace: string): Manifest[] {
  return PROFILE_ACCOUNTS.map((name) => ({
    apiVersion: "v1",
    kind: "ServiceAccount",
    metadata: { name, namespace, annotations: { [PARTIAL]: "true" } },
  }));
}
