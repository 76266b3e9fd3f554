import { DEFAULT_SCHEMA, dump, Type } from "js-yaml";
import { type Document, LineCounter, parseAllDocuments, type Tags } from "yaml";
import { KubeflowError, messageOf } from "../errors";
import type { Loose, Manifest } from "./manifest";
import { isPlainObject } from "./walk";

/** Kubernetes reads YAML 1.1, but leaves dates and `12:30` as text. */
function kubernetesTags(tags: Tags): Tags {
  return tags.filter((tag) => typeof tag === "string" || !(tag.tag.endsWith(":timestamp") || tag.format === "TIME"));
}

export interface Parsed {
  document: Document.Parsed;
  /** `file:line` of an offset in the text, or of the document's start. */
  where(offset?: number): string;
  toData(): Loose;
}

/** Parses a stream. A message names the file and line but quotes nothing, as the line may hold a secret. */
export function parseDocuments(text: string, file: string): Parsed[] {
  const lineCounter = new LineCounter();
  const options = { version: "1.1", customTags: kubernetesTags, lineCounter, prettyErrors: false } as const;
  // Kubernetes and Pulumi end a line at a lone carriage return too.
  const source = text.replace(/^\uFEFF/, "").replace(/\r(?!\n)/g, "\n");
  return parseAllDocuments(source, options).map((document) => {
    const where = (offset = document.contents?.range[0] ?? 0): string => `${file}:${lineCounter.linePos(offset).line}`;
    const [error] = document.errors;
    if (error) {
      const line = source.split("\n")[lineCounter.linePos(error.pos[0]).line - 1] ?? "";
      const pasted = PASTING_ADVICE.find(([pattern]) => pattern.test(line))?.[1];
      throw new KubeflowError(`${where(error.pos[0])}: ${pasted ?? ADVICE[error.code] ?? error.message}`);
    }
    const toData = (): Loose => {
      try {
        let hasAnchors = false;
        const data = document.toJS({ onAnchor: () => (hasAnchors = true) });
        // An alias inside its own anchor gives a circular value, on which this throws.
        if (hasAnchors) JSON.stringify(data);
        return data;
      } catch (cause) {
        throw new KubeflowError(
          `${where()}: ${messageOf(cause).split("\n")[0]}.`,
          "Write the values out instead of using aliases.",
        );
      }
    };
    return { document, where, toData };
  });
}

const ADVICE: Record<string, string> = {
  DUPLICATE_KEY: "this key is already set in the same map. Remove one of the two.",
  TAB_AS_INDENT: "this line is indented with a tab, which YAML forbids. Indent with spaces.",
};

/** What a copy from a web page brings along, for which the parser blames something else. */
const PASTING_ADVICE: [RegExp, string][] = [
  [/^```/, "this line is a Markdown fence. Remove it, and the closing one."],
  [/\u00A0/, "this line has a no-break space, which YAML does not count as a space. Type the spaces again."],
];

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
    return (data.items ?? []).flatMap((item: Loose) => flatten(item, where));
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

/** js-yaml quotes the text that a type resolves, and lacks YAML 1.1's numbers, such as `1_000`. */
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

/** Edits a YAML file that is held in a string, such as a ConfigMap's entry. */
export function editEmbeddedYaml(holder: Loose, key: string, edit: (data: Loose) => void): void {
  const data = parseDocuments(holder[key], key)[0]?.toData() ?? {};
  edit(data);
  // Quoted, so that whatever later takes a placeholder's place is still read as text.
  holder[key] = dump(data, { lineWidth: -1, noRefs: true, skipInvalid: true, forceQuotes: true, quotingType: '"' });
}

export function editEmbeddedJson(holder: Loose, key: string, edit: (data: Loose) => void): void {
  const data = JSON.parse(holder[key]);
  edit(data);
  holder[key] = JSON.stringify(data, null, 2);
}
