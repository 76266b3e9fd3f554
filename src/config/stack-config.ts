import { KubeflowError } from "../errors";
import { mapLeaves } from "../manifest";

/** A key that ends in one of these names was almost certainly meant for this library, whatever its prefix. */
const OWN_KEY = /:(preset|components|gateway|overlays)$/;
const STRUCTURED = /^(\{.*\}|\[.*\]|true|false)$/s;
/** Below these settings the keys are those of the user's own objects. */
export const USERS_OBJECTS = ["objects", "patch", "runtimes"];
/** Kubernetes takes only text in these maps. */
const TEXT_MAPS = ["labels", "annotations", "matchLabels", "nodeSelector", "nodeLabels"];

/** `keys` lead to the map. A custom resource may give one of these names to a map that holds numbers. */
export function isInTextMap(keys: readonly string[]): boolean {
  return TEXT_MAPS.includes(keys[keys.length - 1]) && (!keys.includes("objects") || keys.at(-2) === "metadata");
}

export function isMeantForLibrary(key: string): boolean {
  return key.startsWith("kubeflow:") || OWN_KEY.test(key);
}

/**
 * Turns Pulumi config into `Kubeflow`'s arguments. Keys of other namespaces, such as `kubernetes:context`, are left
 * out. Pulumi hands over every top-level value as text.
 */
export function fromStackConfig(config: Record<string, unknown>, namespace = "kubeflow"): Record<string, unknown> {
  const entries = Object.entries(config).flatMap(([key, value]): [string, unknown][] => {
    if (key.includes(":") && !key.startsWith(`${namespace}:`)) return [];
    const name = key.slice(key.indexOf(":") + 1);
    return [[name, typeof value === "string" ? decode(name, value) : value]];
  });
  const misplaced = entries.length === 0 && Object.keys(config).find((key) => OWN_KEY.test(key));
  if (misplaced)
    throw new KubeflowError(
      `${misplaced}: is not read, and no key is, so the whole default platform would be installed.`,
      `Give each setting the prefix \`${namespace}:\`. If you mean the defaults, set \`${namespace}:preset\` to all-in-one.`,
    );
  // Pulumi hands over a label such as 4711 as a number.
  return mapLeaves(Object.fromEntries(entries), (value, path) => {
    const keys = path.slice(0, -1).filter((key) => typeof key === "string");
    return ["number", "boolean"].includes(typeof value) && isInTextMap(keys) ? String(value) : value;
  });
}

function decode(name: string, text: string): unknown {
  if (name === "timeoutSeconds" && /^\d+$/.test(text)) return Number(text);
  if (name === "kubeconfig" || !STRUCTURED.test(text)) return text;
  try {
    return JSON.parse(text);
  } catch {
    // The schema then says what the setting must be, without repeating text that may be secret.
    return text;
  }
}
