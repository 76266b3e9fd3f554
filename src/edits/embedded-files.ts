// Patches of the YAML and JSON files that ConfigMaps hold.
import { isDeepStrictEqual } from "node:util";
import { KubeflowError, suggest } from "../errors";
import { filtered, formatPath, idOf, isPlaceholder, isPlainObject, mapLeaves } from "../manifest";
import { type Loose, type Manifest, type Path, readEmbeddedYaml, toEmbeddedYaml, unique } from "../manifest";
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
 * Where the library's value is gone from the user's version, or is upstream's again. Any other value is the user's choice, and so is
 * a further item in a list.
 */
function erasedIn(upstreams: Loose, ours: Loose, users: Loose, path: Path = []): Path[] {
  if (isDeepStrictEqual(ours, upstreams)) return [];
  if (isPlainObject(ours))
    return Object.keys(ours).flatMap((key) => erasedIn(upstreams?.[key], ours[key], users?.[key], [...path, key]));
  if (!Array.isArray(ours)) return users === undefined || isDeepStrictEqual(users, upstreams) ? [path] : [];
  const [before, after] = [upstreams, users].map((list): Loose[] => (Array.isArray(list) ? list : []));
  return ours.flatMap((item) => {
    const hasIt = (list: Loose[]): boolean => list.some((each) => isDeepStrictEqual(each, item));
    const namesakeIn = (list: Loose[]): Loose => list.find((each) => each?.name === item.name);
    if (item?.name) return erasedIn(namesakeIn(before), item, namesakeIn(after), [...path, item.name]);
    // A list of words that the library has changed is its choice as a whole.
    return hasIt(after) || (isPlainObject(item) && hasIt(before)) ? [] : [path];
  });
}

/** For each file that the patches have changed: the fields that the library wrote, and that they have erased. */
export function erasedFields(shipped: Files, built: Files, patched: Files | undefined): [string, string[]][] {
  return Object.keys(built).flatMap((key): [string, string[]][] => {
    const ours = built[key] !== shipped[key] && built[key] !== patched?.[key] && contentOf(built, key);
    const erased = ours ? erasedIn(contentOf(shipped, key), ours, contentOf(patched, key)) : [];
    return erased.length > 0 ? [[key, unique(erased.map((path) => formatPath(path) || "its items"))]] : [];
  });
}
