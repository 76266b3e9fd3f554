import { type Manifest, PARTIAL, parseQuantity } from "../../manifest";
import { EDITOR, PROFILE_ACCOUNTS } from "./provides";
import type { TeamConfig } from "./settings";

type Limits = NonNullable<TeamConfig["limitRange"]>;

/** What a container gets if it asks for nothing. Argo's executor and Pipelines' driver and launcher are such containers. */
const DEFAULTS = {
  requests: { cpu: "100m", memory: "128Mi", "ephemeral-storage": "256Mi" },
  limits: { cpu: "1", memory: "2Gi", "ephemeral-storage": "2Gi" },
};

/** The API server takes a `max` for the default too, so every container would be given the most, and every GPU. */
function besideMax({ defaultRequest = {}, default: limits = {}, max = {} }: Limits): Limits {
  const result = { defaultRequest: { ...defaultRequest }, default: { ...limits } };
  for (const [name, most] of Object.entries(max).filter(([each]) => !(each in limits))) {
    const usual: string | undefined = Reflect.get(DEFAULTS.requests, name);
    if (usual) result.defaultRequest[name] ??= parseQuantity(most) < parseQuantity(usual) ? most : usual;
    else result.default[name] = defaultRequest[name] ?? "0";
  }
  return result;
}

/** A quota on a resource refuses every container that does not state an amount of it, so each is given a default. */
export function limitRangeFor(namespace: string, quota: Record<string, string> = {}, own: Limits = {}): Manifest[] {
  const pick = (bound: keyof typeof DEFAULTS, prefixes: string[]): [string, string][] =>
    // The API server fills in the lower amounts from a limit that the user gave.
    Object.entries(DEFAULTS[bound]).filter(
      ([name]) => prefixes.some((prefix) => prefix + name in quota) && !(own.default?.[name] ?? own.max?.[name]),
    );
  const atLeastRequested = ([name, amount]: [string, string]): [string, string] => {
    const requested = own.defaultRequest?.[name] ?? amount;
    return [name, parseQuantity(requested) <= parseQuantity(amount) ? amount : requested];
  };
  const { defaultRequest, default: limits } = besideMax(own);
  const amounts = Object.entries({
    defaultRequest: { ...Object.fromEntries(pick("requests", ["", "requests.", "limits."])), ...defaultRequest },
    default: { ...Object.fromEntries(pick("limits", ["limits."]).map(atLeastRequested)), ...limits },
    max: { ...own.max },
  }).filter(([, each]) => Object.keys(each).length > 0);
  if (amounts.length === 0) return [];
  const spec = { limits: [{ type: "Container", ...Object.fromEntries(amounts) }] };
  return [{ apiVersion: "v1", kind: "LimitRange", metadata: { name: "quota-defaults", namespace }, spec }];
}

/**
 * The accounts that users' pods run as, for pull secrets to be added to. Controllers make them, so only those fields are
 * ours. A PodDefault that selects every pod would not do, because the notebook form fails on one with no label.
 * `annotations` is empty, and not absent, for a listed profile that has none, so that removing the last is an update.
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
