import { type Manifest, PARTIAL, parseQuantity } from "../../manifest";
import { EDITOR, PROFILE_ACCOUNTS } from "./provides";
import type { TeamConfig } from "./settings";

/** What a container gets if it asks for nothing. Argo's executor and Pipelines' driver and launcher are such containers. */
const DEFAULTS = {
  requests: { cpu: "100m", memory: "128Mi", "ephemeral-storage": "256Mi" },
  limits: { cpu: "1", memory: "2Gi", "ephemeral-storage": "2Gi" },
};

/** A quota on a resource refuses every container that does not state an amount of it, so each is given a default. */
export function limitRangeFor(
  namespace: string,
  quota: Record<string, string> = {},
  own: TeamConfig["limitRange"] = {},
): Manifest[] {
  const pick = (bound: keyof typeof DEFAULTS, prefixes: string[]): [string, string][] =>
    // The API server fills in the lower amounts from a limit that the user gave.
    Object.entries(DEFAULTS[bound]).filter(
      ([name]) => prefixes.some((prefix) => prefix + name in quota) && !(own.default?.[name] ?? own.max?.[name]),
    );
  const atLeastRequested = ([name, amount]: [string, string]): [string, string] => {
    const requested = own.defaultRequest?.[name] ?? amount;
    return [name, parseQuantity(requested) <= parseQuantity(amount) ? amount : requested];
  };
  const amounts = Object.entries({
    defaultRequest: { ...Object.fromEntries(pick("requests", ["", "requests.", "limits."])), ...own.defaultRequest },
    default: { ...Object.fromEntries(pick("limits", ["limits."]).map(atLeastRequested)), ...own.default },
    max: { ...own.max },
  }).filter(([, each]) => Object.keys(each).length > 0);
  if (amounts.length === 0) return [];
  const spec = { limits: [{ type: "Container", ...Object.fromEntries(amounts) }] };
  return [{ apiVersion: "v1", kind: "LimitRange", metadata: { name: "quota-defaults", namespace }, spec }];
}

/**
 * The accounts that users' pods run as, for pull secrets to be added to. Controllers make them, so only those fields are
 * ours. A PodDefault that selects every pod would not do, because the notebook form fails on one with no label.
 */
export function accountsOf(
  namespace: string,
  hasPullSecrets: boolean,
  annotations?: Record<string, string>,
): Manifest[] {
  return PROFILE_ACCOUNTS.filter((name) => hasPullSecrets || (name === EDITOR && annotations)).map((name) => ({
    apiVersion: "v1",
    kind: "ServiceAccount",
    metadata: { name, namespace, annotations: { ...(name === EDITOR && annotations), [PARTIAL]: "true" } },
  }));
}
