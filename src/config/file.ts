import { readdirSync } from "node:fs";
import { type Document, isPair, isScalar, type Scalar, visit } from "yaml";
import { KubeflowError } from "../errors";
import { isPlainObject, type Loose, type Parsed, parseDocuments } from "../manifest";
import { fromStackConfig } from "./stack-config";
import { readTextFile } from "./text-file";

const MOST_MEGABYTES = 10;
const STACK_FILE_KEYS = ["config", "encryptionsalt", "encryptedkey", "secretsprovider", "environment"];

/** Below these settings the keys are those of the user's own objects. */
const USERS_OBJECTS = ["objects", "patch", "runtimes"];
/** Kubernetes takes only text in these maps. */
const TEXT_MAPS = ["labels", "annotations", "matchLabels", "nodeSelector", "nodeLabels"];

/** Reads several files as one, as Helm does: a later file's maps are merged in, its null removes, and all else replaces. */
export function readConfigFiles(files: readonly string[]): Record<string, unknown> {
  const merge = (earlier: Loose, later: Loose): Loose => {
    if (!isPlainObject(earlier) || !isPlainObject(later)) return later;
    const entries = Object.entries({ ...earlier, ...later }).filter(
      ([key]) => later[key] !== null || !(key in earlier),
    );
    return Object.fromEntries(entries.map(([key, value]) => [key, key in later ? merge(earlier[key], value) : value]));
  };
  return files.map(readConfigFile).reduce(merge, {});
}

/** Reads `Kubeflow`'s arguments from a YAML or JSON file, or from a Pulumi stack file. */
export function readConfigFile(file: string): Record<string, unknown> {
  const content = readMap(file);
  return isOfStack(content) ? fromStackFile(content, file) : content;
}

export function isStackFile(file: string): boolean {
  return isOfStack(readMap(file));
}

function isOfStack(content: object): boolean {
  return STACK_FILE_KEYS.some((key) => key in content);
}

/** The settings of Pulumi's default Kubernetes provider in stack files, by their names. A later file's win. */
export function readProviderConfig(files: readonly string[]): Record<string, unknown> {
  const entries = files.flatMap((file) => Object.entries(readMap(file).config ?? {}));
  return Object.fromEntries(
    entries.flatMap(([key, value]) => (key.startsWith("kubernetes:") ? [[key.split(":")[1], value]] : [])),
  );
}

/** The stack files in the current folder that hold settings of this library. */
export function stackFilesHere(): string[] {
  return readdirSync(".")
    .filter((file) => /^Pulumi\..+\.(ya?ml|json)$/.test(file))
    .filter((file) => Object.keys(readMap(file).config ?? {}).some((key) => key.startsWith("kubeflow:")));
}

function readMap(file: string): Record<string, unknown> {
  const documents = parseDocuments(readTextFile(file, "--config", MOST_MEGABYTES), file);
  for (const parsed of documents)
    refuseOctal(parsed, ([top, key = ""]) => top !== "config" || /^(kubeflow:|[^:]*$)/.test(key));
  for (const { scalar } of documents.flatMap(({ document }) => meantAsText(document))) scalar.value = scalar.source;
  const filled = documents.filter(({ toData }) => toData() !== null);
  if (filled.length > 1)
    throw new KubeflowError(`${filled[1].where()}: a second document starts here.`, "Merge the documents into one.");
  const content = filled[0]?.toData() ?? {};
  if (!isPlainObject(content))
    throw new KubeflowError(`${file} must be a map of settings, such as \`preset: trainer\`.`);
  return content;
}

/** YAML reads `0443` as 291. That is meant only in a user's own objects, where it can be a file's mode. */
function refuseOctal({ document, where }: Parsed, isOurs: (path: string[]) => boolean): void {
  const texts = new Set(meantAsText(document).map(({ scalar }) => scalar));
  visit(document, {
    Pair(_, { key, value }, ancestors) {
      if (!isScalar(value) || typeof value.value !== "number" || !/^0\d/.test(value.source ?? "") || texts.has(value))
        return;
      const path = [...ancestors.filter(isPair).map((pair) => String(pair.key)), String(key)];
      if (!isOurs(path) || path.some((each) => [...USERS_OBJECTS, "spec"].includes(each))) return;
      throw new KubeflowError(
        `${where(value.range?.[0])}: ${String(key)}: YAML reads a number that starts with 0 as octal.`,
        "Remove the zero. If it is text, put it in quotes.",
      );
    },
  });
}

/** The numbers and booleans in places where only text makes sense, such as 26.10, 0123 and yes. */
function meantAsText(document: Document): { scalar: Scalar; path: string[] }[] {
  const found: { scalar: Scalar; path: string[] }[] = [];
  visit(document, {
    Pair(_, { key, value }, ancestors) {
      if (!isScalar(value) || !["number", "boolean"].includes(typeof value.value)) return;
      const path = ancestors.filter(isPair).map((pair) => String(pair.key));
      const isVersion =
        /(^|:)(release|version)$/.test(String(key)) && !path.some((each) => USERS_OBJECTS.includes(each));
      // A custom resource may give one of these names to a map that holds numbers.
      const isText =
        TEXT_MAPS.includes(path[path.length - 1]) && (!path.includes("objects") || path.at(-2) === "metadata");
      if (isVersion || isText) found.push({ scalar: value, path: [...path, String(key)] });
    },
  });
  return found;
}

/** Refuses what Pulumi drops or changes as it reads a stack's file, since a program sees only the result. */
export function checkStackFile(file: string, namespace: string): void {
  const [content] = parseDocuments(readTextFile(file, "The stack's file", MOST_MEGABYTES), file);
  if (!content) return;
  const isOurs = (key: string | undefined): boolean => key?.startsWith(`${namespace}:`) === true;
  refuseStrays(Object.keys(content.toData() ?? {}).filter(isOurs), file, namespace);
  refuseOctal(content, (path) => isOurs(path[1]));
  // Pulumi keeps a top-level value as text.
  const changed = meantAsText(content.document).find(
    ({ scalar: { value, source }, path }) =>
      isOurs(path[1]) && path.length > 2 && typeof value === "number" && String(value) !== source,
  );
  if (changed)
    throw new KubeflowError(
      `${content.where(changed.scalar.range?.[0] ?? 0)}: ${changed.path.at(-1)}: Pulumi would read this as a number, and change it.`,
      "Put it in quotes.",
    );
}

function refuseStrays(strays: readonly string[], file: string, namespace: string): void {
  if (strays.length === 0) return;
  throw new KubeflowError(
    `${file}: ${strays.join(", ")}: Pulumi ignores a key that is beside \`config:\`.`,
    `Indent it under \`config:\`, with the prefix \`${namespace}:\`.`,
  );
}

function fromStackFile(
  { config, environment, ...rest }: Record<string, unknown>,
  file: string,
): Record<string, unknown> {
  refuseStrays(
    Object.keys(rest).filter((key) => !STACK_FILE_KEYS.includes(key)),
    file,
    "kubeflow",
  );
  if (environment) {
    throw new KubeflowError(
      `${file} imports an ESC environment, which only Pulumi can open.`,
      "Put the settings in a file of their own.",
    );
  }
  // Only Pulumi can decrypt a secure value. A promise that never settles stands for it, as an Output would.
  const hide = (value: unknown): Loose => {
    if (isPlainObject(value) && Object.keys(value).join() === "secure")
      return Object.assign(new Promise(() => undefined), { ciphertext: value.secure });
    if (Array.isArray(value)) return value.map(hide);
    return isPlainObject(value)
      ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, hide(item)]))
      : value;
  };
  return fromStackConfig(hide(config ?? {}));
}
