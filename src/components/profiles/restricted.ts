// Runtimes and templates serve every profile, and the notebook form and several controllers have their pods built in. So
// what `restricted` asks for is added to each pod as it is made, and only in the profiles that have that level.
import { isPlaceholder, type Manifest } from "../../manifest";
import { DEFAULTS_WEBHOOK, ENFORCE, POD_DEFAULTS, RESTRICTED } from "../../transform/pod-security";
import { podWebhookObjects } from "./pod-webhook";
import { PROFILE_LABELS } from "./provides";
import type { ProfilesConfig } from "./settings";

export const DEFAULTER = "restricted-pod-defaults";

/** A level that is not known yet may turn out to be `restricted`. */
export function hasRestricted({ profiles, defaults }: ProfilesConfig): boolean {
  const levels = (profiles ?? [undefined]).map((each) => each?.labels?.[ENFORCE] ?? defaults?.labels?.[ENFORCE]);
  return levels.some((level) => level === "restricted" || isPlaceholder(level));
}

/** The webhook that fills in what a pod of a restricted profile leaves unset, with all that it needs. */
export function defaulterObjects(): Manifest[] {
  const entry = {
    name: `${DEFAULTER}.kubeflow.org`,
    // Pod Security is the guard. While this is down, a pod that complies by itself still starts, and no other does.
    failurePolicy: "Ignore",
    reinvocationPolicy: "IfNeeded",
    namespaceSelector: { matchLabels: { ...PROFILE_LABELS, ...RESTRICTED } },
  };
  return podWebhookObjects({
    name: DEFAULTER,
    configuration: DEFAULTS_WEBHOOK,
    program: "restricted.cjs",
    settings: POD_DEFAULTS,
    entries: [entry],
  });
}
