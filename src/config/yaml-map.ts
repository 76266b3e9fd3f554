// Reads a file of settings as its writer meant it.
import { type Document, isPair, isScalar, type Scalar, visit } from "yaml";
import { KubeflowError } from "../errors";
import { isPlainObject, type Parsed, parseDocuments } from "../manifest";
import { isInTextMap, USERS_OBJECTS } from "./stack-config";
import { readTextFile } from "./text-file";

export const MOST_MEGABYTES = 10;

/** `isProject` is for a project's file, which may hold a program of the user's beside its `config`. */
export function readMap(file: string, isProject = false): Record<string, unknown> {
  const documents = parseDocuments(readTextFile(file, "--config", MOST_MEGABYTES), file);
  for (const parsed of documents)
    refuseOctal(parsed, ([top, key = ""]) =>
      isProject ? top === "config" && key.startsWith("kubeflow:") : top !== "config" || /^(kubeflow:|[^:]*$)/.test(key),
    );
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
export function refuseOctal({ document, where }: Parsed, isOurs: (path: string[]) => boolean): void {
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
export function meantAsText(document: Document): { scalar: Scalar; path: string[] }[] {
  const found: { scalar: Scalar; path: string[] }[] = [];
  visit(document, {
    Pair(_, { key, value }, ancestors) {
      if (!isScalar(value) || !["number", "boolean"].includes(typeof value.value)) return;
      const path = ancestors.filter(isPair).map((pair) => String(pair.key));
      const isVersion =
        /(^|:)(release|version)$/.test(String(key)) && !path.some((each) => USERS_OBJECTS.includes(each));
      if (isVersion || isInTextMap(path)) found.push({ scalar: value, path: [...path, String(key)] });
    },
  });
  return found;
}
