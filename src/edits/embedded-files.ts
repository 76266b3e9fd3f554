// Patches of the YAML and JSON files that ConfigMaps hold.
import { isDeepStrictEqual } from "node:util";
import { KubeflowError, suggest } from "../errors";
import { filtered, flatten, idOf, isPlaceholder, isPlainObject, mapLeaves } from "../manifest";
import { type Loose, type Manifest, readEmbeddedYaml, toEmbeddedYaml } from "../manifest";
import { applyPatches } from "../source/patcher";

export type Files = Readonly<Record<string, string>>;

/** Undefined for a script, or any other text that is no map or list. */
function contentOf(files: Files | undefined, key: string): Loose {
  try {
    const content = readEmbeddedYaml({ ...files }, key);
    return isPlainObject(content) || Array.isArray(content) ? content : undefined;
  } catch {
    return undefined;
  }
}

/** Turns a patch of one of a ConfigMap's files into a patch of the ConfigMap. */
export function patchOfFile(object: Manifest, key: string, patch: object, setting: string): object {
  const files: Files = object.data ?? {};
  const refuse = (cause: string, fix: string): never => {
    throw new KubeflowError(`${setting}.target.key: ${idOf(object)} ${cause}.`, fix);
  };
  if (object.kind !== "ConfigMap") refuse("is no ConfigMap", "Give the target `kind: ConfigMap`.");
  if (!Object.hasOwn(files, key)) refuse(`has no entry "${key}"`, suggest(key, Object.keys(files)));
  const content = contentOf(files, key) ?? refuse("has no YAML or JSON file there", "Remove `key`, and patch `data`.");
  const quoted = mapLeaves(patch, (leaf) => (isPlaceholder(leaf) ? filtered(String(leaf), "inQuotes") : leaf));
  const within = (pointer: string | undefined): string | undefined => pointer && `/content${pointer}`;
  const ofHolder = Array.isArray(quoted)
    ? quoted.map((operation) => ({ ...operation, path: within(operation.path), from: within(operation.from) }))
    : { content: quoted };
  const holder = { apiVersion: "pulumi-kubeflow/v1", kind: "File", metadata: { name: "file" }, content };
  const [patched] = applyPatches([{ object: holder, patches: [ofHolder] }], `${setting} on ${key} of ${idOf(object)}`);
  const isJson = /^\s*[[{]/.test(files[key]) && !/\.ya?ml$/.test(key);
  return { data: { [key]: isJson ? JSON.stringify(patched.content, null, 2) : toEmbeddedYaml(patched.content) } };
}

/**
 * For each file, the fields that the library wrote and that the patches have removed, or put back to upstream's value.
 * Any other value is the user's choice, and so is a further item in a list.
 */
export function erasedFields(shipped: Files, built: Files, patched: Files | undefined): [string, string[]][] {
  return Object.keys(built).flatMap((key): [string, string[]][] => {
    const isAtStake = built[key] !== shipped[key] && built[key] !== patched?.[key] && contentOf(built, key);
    if (!isAtStake) return [];
    const [upstreams, ours, users] = [shipped, built, patched].map((files) => flatten(contentOf(files, key)));
    const erased = [...ours].filter(([path, value]) => {
      const [original, present] = [upstreams.get(path), users.get(path)];
      if (isDeepStrictEqual(value, original) || isDeepStrictEqual(value, {})) return false;
      if (!Array.isArray(value)) return present === undefined || isDeepStrictEqual(present, original);
      return value.some((item) => ![present].flat().includes(item));
    });
    return erased.length > 0 ? [[key, erased.map(([path]) => path)]] : [];
  });
}
