import { type Document, isPair, isScalar, visit } from "yaml";
import { KubeflowError } from "../errors";
import type { Loose } from "../manifest/manifest";
import { isPlainObject } from "../manifest/walk";
import { parseDocuments } from "../manifest/yaml-reader";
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
  const documents = parseDocuments(readTextFile(file, "--config", MOST_MEGABYTES), file);
  for (const { document } of documents) keepAsTyped(document);
  const filled = documents.filter(({ toData }) => toData() !== null);
  if (filled.length > 1)
    throw new KubeflowError(`${filled[1].where()}: a second document starts here.`, "Merge the documents into one.");
  const content = filled[0]?.toData() ?? {};
  if (!isPlainObject(content))
    throw new KubeflowError(`${file} must be a map of settings, such as \`preset: trainer\`.`);
  return STACK_FILE_KEYS.some((key) => key in content) ? fromStackFile(content, file) : content;
}

/** Where only text makes sense, 26.10, 0123 and yes stay as they were typed. */
function keepAsTyped(document: Document): void {
  visit(document, {
    Pair(_, { key, value }, ancestors) {
      if (!isScalar(value) || !["number", "boolean"].includes(typeof value.value)) return;
      const path = ancestors.filter(isPair).map((pair) => String(pair.key));
      const isVersion =
        /(^|:)(release|version)$/.test(String(key)) && !path.some((each) => USERS_OBJECTS.includes(each));
      // A custom resource may give one of these names to a map that holds numbers.
      const isText =
        TEXT_MAPS.includes(path[path.length - 1]) && (!path.includes("objects") || path.at(-2) === "metadata");
      if (isVersion || isText) value.value = value.source;
    },
  });
}

function fromStackFile({ config, environment, ...rest }: Loose, file: string): Record<string, unknown> {
  const strays = Object.keys(rest).filter((key) => !STACK_FILE_KEYS.includes(key));
  if (strays.length > 0)
    throw new KubeflowError(
      `${file}: ${strays.join(", ")}: Pulumi ignores a key that is beside \`config:\`.`,
      "Indent it under `config:`, with the prefix `kubeflow:`.",
    );
  if (environment) {
    throw new KubeflowError(
      `${file} imports an ESC environment, which only Pulumi can open.`,
      "Put the settings in a file of their own.",
    );
  }
  // Only Pulumi can decrypt a secure value. A promise that never settles stands for it, as an Output would.
  const hide = (value: Loose): unknown => {
    if (isPlainObject(value) && Object.keys(value).join() === "secure")
      return Object.assign(new Promise(() => undefined), { ciphertext: value.secure });
    if (Array.isArray(value)) return value.map(hide);
    return isPlainObject(value)
      ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, hide(item)]))
      : value;
  };
  return fromStackConfig(hide(config ?? {}) as Record<string, unknown>);
}
