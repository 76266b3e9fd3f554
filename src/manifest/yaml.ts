import { DEFAULT_SCHEMA, dump, Type } from "js-yaml";
import { KubeflowError } from "../errors";
import type { Loose, Manifest } from "./manifest";
import { isPlainObject } from "./walk";
import { parseDocuments } from "./yaml-reader";

export interface Located {
  object: Manifest;
  where: string;
}

/** The objects in a stream, with empty documents skipped and lists flattened. */
export function parseManifests(text: string, file: string): Located[] {
  return parseDocuments(text, file).flatMap(({ toData, where }) => flatten(toData(), where()));
}

function flatten(data: Loose, where: string): Located[] {
  if (data === null || (isPlainObject(data) && Object.keys(data).length === 0)) return [];
  if (/List$/.test(data.kind) && "items" in data)
    return (data.items ?? []).flatMap((item: unknown) => flatten(item, where));
  return [{ object: checkManifest(data, where), where }];
}

export function checkManifest(data: Loose, where: string): Manifest {
  const fields = { apiVersion: data?.apiVersion, kind: data?.kind, "metadata.name": data?.metadata?.name };
  const missing = Object.entries(fields).find(([, value]) => typeof value !== "string" || value === "");
  if (missing) throw new KubeflowError(`${where}: this is not a Kubernetes object. Give it \`${missing[0]}\` as text.`);
  const { spec } = data;
  if (data.kind === "CustomResourceDefinition" && !(spec?.group && spec.names?.kind && Array.isArray(spec.versions))) {
    throw new KubeflowError(`${where}: this CRD lacks spec.group, spec.names.kind or spec.versions. Add them.`);
  }
  return data;
}

/**
 * js-yaml puts text in quotes only if it would read it as another type. It does not know YAML 1.1's numbers, such as
 * `1_000`, so this type teaches it those.
 */
const NUMBER_1_1 = /^(?=.)[-+]?(\d[\d_]*|0[xob][\da-f_]+)?(\.[\d_]*)?(e[-+]?\d+)?$/i;
const schema = DEFAULT_SCHEMA.extend({
  implicit: [new Type("!number", { kind: "scalar", resolve: (text) => NUMBER_1_1.test(text) })],
});

/** js-yaml writes the platform's 12 MB several times faster than `yaml`. */
export function toYaml(data: unknown): string {
  return dump(data, { schema, lineWidth: -1, noRefs: true, noArrayIndent: true, skipInvalid: true });
}

export function toYamlStream(objects: readonly Manifest[]): string {
  return objects.map(toYaml).join("---\n");
}

/** Every text is quoted, so that whatever later takes a placeholder's place is still read as text. */
export function toEmbeddedYaml(data: unknown): string {
  return dump(data, { lineWidth: -1, noRefs: true, skipInvalid: true, forceQuotes: true, quotingType: '"' });
}

/** Reads a YAML file that is held in a string, such as a ConfigMap's entry. */
export function readEmbeddedYaml(holder: Record<string, string>, key: string): Loose {
  return parseDocuments(holder[key] ?? "", key)[0]?.toData() ?? {};
}

export function editEmbeddedYaml(holder: Record<string, string>, key: string, edit: (data: Loose) => void): void {
  const data = readEmbeddedYaml(holder, key);
  edit(data);
  holder[key] = toEmbeddedYaml(data);
}

export function editEmbeddedJson(holder: Record<string, string>, key: string, edit: (data: Loose) => void): void {
  const data = JSON.parse(holder[key]);
  edit(data);
  holder[key] = JSON.stringify(data, null, 2);
}
