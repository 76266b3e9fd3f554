import { readFileSync, statSync } from "node:fs";
import { isScalar, visit } from "yaml";
import { KubeflowError, messageOf } from "../errors";
import type { Loose } from "../manifest/manifest";
import { isPlainObject } from "../manifest/walk";
import { parseDocuments } from "../manifest/yaml";
import { fromStackConfig } from "./stack-config";

const MOST_BYTES = 10 * 1024 * 1024;

/** Reads `Kubeflow`'s arguments from a YAML or JSON file, or from a Pulumi stack file. */
export function readConfigFile(file: string): Record<string, unknown> {
  const documents = parseDocuments(readText(file), file);
  for (const { document } of documents) {
    // As numbers, 26.10 and 0.10 would lose their last digit.
    visit(document, {
      Pair(_, { key, value }) {
        const isVersion = isScalar(key) && /(^|:)(release|version)$/.test(String(key.value));
        if (isVersion && isScalar(value) && typeof value.value === "number") value.value = value.source;
      },
    });
  }
  const filled = documents.filter(({ toData }) => toData() !== null);
  if (filled.length > 1)
    throw new KubeflowError(`${filled[1].where()}: a second document starts here.`, "Merge the documents into one.");
  const content = filled[0]?.toData() ?? {};
  if (!isPlainObject(content))
    throw new KubeflowError(`${file} must be a map of settings, such as \`preset: trainer\`.`);
  const isStackFile = ["config", "encryptionsalt", "secretsprovider", "environment"].some((key) => key in content);
  return isStackFile ? fromStackFile(content, file) : content;
}

function readText(file: string): string {
  let bytes: Buffer;
  try {
    bytes = statSync(file).size > MOST_BYTES ? Buffer.alloc(MOST_BYTES + 1) : readFileSync(file);
  } catch (error) {
    throw new KubeflowError(`Cannot read the config file: ${messageOf(error)}`);
  }
  if (bytes.length > MOST_BYTES)
    throw new KubeflowError(
      `${file} is over 10 MB.`,
      "Keep manifests in their own files, and name them under `overlays`.",
    );
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new KubeflowError(`${file} is not UTF-8 text.`, "Save it as UTF-8.");
  }
}

function fromStackFile({ config, environment }: Loose, file: string): Record<string, unknown> {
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
