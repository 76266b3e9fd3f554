// Runtimes and templates serve every profile, and the notebook form and several controllers have their pods built in. So
// what `restricted` asks for is added to each pod as it is made, and only in the profiles that have that level.
import { isPlaceholder, type Manifest } from "../../manifest";
import { DEFAULTS_WEBHOOK, ENFORCE, POD_DEFAULTS, RESTRICTED } from "../../transform/pod-security";
import { podWebhookObjects } from "./pod-webhook";
import { PROFILE_LABELS } from "./provides";
import type { ProfilesConfig } from "./settings";

export const DEFAULTER = "restricted-pod-defaults";

const PROGRAM = `const DEFAULTS = ${JSON.stringify(POD_DEFAULTS)};

function patchFor(spec) {
  if (spec.os?.name === "windows") return [];
  const pod = spec.securityContext ?? {};
  const patch = [];
  let choseUser = false;
  for (const list of ["initContainers", "containers"]) {
    for (const [at, { securityContext: own = {} }] of (spec[list] ?? []).entries()) {
      const lacks = (field) => (own[field] ?? pod[field]) === undefined;
      const value = { ...own, capabilities: { ...DEFAULTS.container.capabilities, ...own.capabilities } };
      for (const [field, usual] of Object.entries(DEFAULTS.container)) if (lacks(field)) value[field] = usual;
      // A container that says that it is not root keeps the user of its image.
      if (lacks("runAsNonRoot") && lacks("runAsUser")) [value.runAsUser, choseUser] = [DEFAULTS.user, true];
      patch.push({ op: "add", path: ["/spec", list, at, "securityContext"].join("/"), value });
    }
  }
  if (choseUser) patch.push({ op: "add", path: "/spec/securityContext", value: { fsGroup: DEFAULTS.group, ...pod } });
  return patch;
}
`;

/** A level that is not known yet may turn out to be `restricted`. */
export function hasRestricted(profiles: ProfilesConfig["profiles"] = []): boolean {
  return profiles.some(({ labels }) => labels?.[ENFORCE] === "restricted" || isPlaceholder(labels?.[ENFORCE]));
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
  return podWebhookObjects({ name: DEFAULTER, configuration: DEFAULTS_WEBHOOK, program: PROGRAM, entries: [entry] });
}
