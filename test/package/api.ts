// Reads the package's public types, and writes the reference, the JSON Schema and the API report from them.
import { join } from "node:path";
import ts from "typescript";
import { parse } from "yaml";
import { ROOT } from "../../stacks/local/shell";

const entry = join(ROOT, "dist/index.d.ts");
const program = ts.createProgram([entry], {
  strict: true,
  module: ts.ModuleKind.Node16,
  skipLibCheck: true,
  types: [],
});
export const checker = program.getTypeChecker();
export const exported = checker
  .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)!)!)
  .map((symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol))
  .sort((left, right) => (left.name < right.name ? -1 : 1));

export const isOurs = (node) => node.getSourceFile().fileName.startsWith(join(ROOT, "dist"));
const printer = ts.createPrinter({ removeComments: true });
const textOf = (node) => printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile());
export const isOptional = (field) => Boolean(field.flags & ts.SymbolFlags.Optional);
const plain = (parts) => ts.displayPartsToString(parts).replace(/\s+/g, " ");

/** What an editor shows for a field: its description, default and example. */
export function docOf(symbol: ts.Symbol) {
  const tag = (wanted) => plain(symbol.getJsDocTags(checker).find(({ name }) => name === wanted)?.text) || undefined;
  return {
    description: plain(symbol.getDocumentationComment(checker)),
    default: tag("default"),
    example: tag("example"),
  };
}

/** The compiler orders a union's members by when it first met them, which differs between a clean build and a later one. */
export function membersOf({ types }: ts.UnionType) {
  const keyOf = (type: ts.Type) =>
    `${type.flags & ts.TypeFlags.Object ? 1 : 0} ${type.isStringLiteral() ? type.value : type.flags & ts.TypeFlags.Object ? write(type) : ""}`;
  return types.toSorted((left, right) => Number(keyOf(left) > keyOf(right)) - Number(keyOf(left) < keyOf(right)));
}

/** Fields that are derived from a schema have no declaration to print, so their types are written out here. */
function write(type: ts.Type, isTop = false): string {
  const named = exported.find((symbol) => symbol === (type.aliasSymbol ?? type.symbol));
  if (named && !isTop) return named.name;
  if (type.isUnion()) {
    const members = membersOf(type).filter(({ flags }) => !(flags & ts.TypeFlags.Undefined));
    const texts = members.map((member) => write(member));
    // An `Input` is a union of its value, a promise and an Output.
    const input = texts.map((text) => /^Promise<(.*)>$/.exec(text)?.[1]).find(Boolean);
    const rest = texts.filter(
      (text) => !/^(Promise|OutputInstance)</.test(text) && !input?.split(" | ").includes(text),
    );
    const all = [...(input ? [input === "string | number" ? "Quantity" : `Input<${input}>`] : []), ...rest];
    return all.join(" | ").replace("false | true", "boolean");
  }
  if (checker.isArrayType(type)) {
    const item = write(checker.getTypeArguments(type as ts.TypeReference)[0]);
    return item.includes(" | ") && !item.startsWith("Record<") ? `(${item})[]` : `${item}[]`;
  }
  const values = type.flags & ts.TypeFlags.Object && type.getStringIndexType();
  if (values) return values.flags & ts.TypeFlags.Never ? "NoSettings" : `Record<string, ${write(values)}>`;
  const [call] = type.getCallSignatures();
  if (call) return checker.signatureToString(call, undefined, ts.TypeFormatFlags.WriteArrowStyleSignature);
  return interfaceLike(type)?.name ?? checker.typeToString(type);
}

/** Declarations hold a copy of a nested schema, so its interface is found by its fields' names and comments. */
export function interfaceLike(type: ts.Type) {
  const markOf = (fields: ts.Symbol[]) =>
    fields
      .map((field) => `${field.name} ${docOf(field).description}`)
      .sort()
      .join();
  const mark = type.flags & ts.TypeFlags.Object ? markOf(type.getProperties()) : "";
  return mark ? exported.find((symbol) => isInterface(symbol) && markOf(fieldsOf(symbol)) === mark) : undefined;
}

function fieldsOf(symbol: ts.Symbol) {
  return checker.getDeclaredTypeOfSymbol(symbol).getProperties();
}

/** An interface's exported bases, and the fields that it does not take from them. */
function partsOf(symbol: ts.Symbol) {
  const node = symbol.declarations![0] as ts.InterfaceDeclaration;
  const all = (node.heritageClauses ?? []).flatMap((clause) => [...clause.types]);
  const bases = all.filter((base) => exported.some(({ name }) => new RegExp(`^(Omit<)?${name}\\b`).test(textOf(base))));
  const inherited = bases.flatMap((base) => checker.getTypeAtLocation(base).getProperties());
  const own = fieldsOf(symbol).filter(
    ({ name }) => !name.startsWith("__") && !inherited.some((each) => each.name === name),
  );
  const rows = own.map((field) => {
    const declared: any = field.declarations?.find((each) => each.parent === node);
    const type = declared ? textOf(declared.type) : write(checker.getTypeOfSymbol(field));
    return { field, declared, name: `${field.name}${isOptional(field) ? "?" : ""}`, type };
  });
  // A schema's required fields come first in the derived type, so the order is taken from the declarations.
  rows.sort((left, right) => (left.field.declarations?.[0].pos ?? 0) - (right.field.declarations?.[0].pos ?? 0));
  return { bases: bases.map(textOf), rows, isDerived: bases.length < all.length };
}

const isInterface = (symbol) => Boolean(symbol.flags & ts.SymbolFlags.Interface);

/** Every export's declaration without its comments. A line that goes or changes may be a break. */
export function apiReport() {
  const lines = exported.flatMap((symbol) => {
    const { bases = [], rows = [], isDerived = false } = isInterface(symbol) ? partsOf(symbol) : {};
    if (!isDerived) return symbol.declarations!.map(textOf).join("\n").split("\n");
    const head = `export interface ${symbol.name} ${bases.length > 0 ? `extends ${bases.join(", ")} ` : ""}{`;
    return [head, ...rows.map(({ name, type }) => `    ${name}: ${type};`), "}"];
  });
  return `${lines.filter((line) => !/^\s+private /.test(line)).join("\n")}\n`;
}

/** Every setting that users can write, as `Interface.field`, with its type and what an editor shows for it. */
export function settings() {
  return exported
    .filter((symbol) => isInterface(symbol) && /(Args|Settings|Target)$/.test(symbol.name))
    .flatMap((symbol) =>
      partsOf(symbol).rows.map(({ field, type }) => ({ path: `${symbol.name}.${field.name}`, type, ...docOf(field) })),
    );
}

export function reference() {
  const cell = (text) => text.replace(/\s+/g, " ").replaceAll("|", "\\|");
  const link = (text) =>
    exported
      .filter(({ name }) => new RegExp(`\\b${name}\\b`).test(text))
      .map(({ name }) => `[${name}](#${name.toLowerCase()})`);
  const row = (name, written, symbol) => {
    const type = written.replaceAll("pulumi.", "");
    const doc = docOf(symbol);
    const sentences = [
      doc.description,
      doc.default && `The default is \`${doc.default}\`.`,
      doc.example && `For example, \`${doc.example}\`.`,
      link(type).length > 0 && `See ${link(type).join(", ")}.`,
    ];
    return `| \`${name}\` | \`${cell(type)}\` | ${cell(sentences.filter(Boolean).join(" "))} |`;
  };
  const sections = exported.map((symbol) => {
    const node: any = symbol.declarations![0];
    const parts = isInterface(symbol) ? partsOf(symbol) : undefined;
    const members = (node.members ?? []).filter(
      (member) => member.name && member.type && member.name.getText() !== "initialize",
    );
    const rows = parts
      ? parts.rows.map(({ name, type, field }) => row(name, type, field))
      : members.map(({ name, parameters, type }) =>
          row(
            parameters ? `${symbol.name}.${name.getText()}()` : name.getText(),
            textOf(type),
            checker.getSymbolAtLocation(name),
          ),
        );
    const bases = parts?.bases.flatMap(link) ?? [];
    const constructor = node.members?.find(ts.isConstructorDeclaration);
    return [
      `## ${symbol.name}`,
      docOf(symbol).description,
      constructor &&
        `\`new ${symbol.name}(name, args, opts)\`, with ${link(textOf(constructor.parameters[1])).join()}.`,
      !node.members && `\`\`\`ts\n${textOf(node).replace(/^export (declare )?/, "")}\n\`\`\``,
      bases.length > 0 && `Also has the fields of ${bases.join(" and ")}.`,
      rows.length > 0 && ["| Name | Type | Meaning |", "| --- | --- | --- |", ...rows].join("\n"),
    ];
  });
  const head = [
    "# Reference",
    "Generated from the types by `npm test -- -u`. Start at [KubeflowArgs](#kubeflowargs). Every component also has `provides`: see [Provides](#provides).",
  ];
  return `${[...head, ...sections.flat()].filter(Boolean).join("\n\n")}\n`;
}

/** Undefined for what a file cannot hold: a promise, an Output or a function. */
function schemaOf(type: ts.Type) {
  if (type.isUnion()) {
    const options = membersOf(type).map(schemaOf).filter(Boolean);
    const constants = options.filter((option) => "const" in option).map((option) => option.const);
    const merged = [
      ...(constants.length > 0 ? [{ enum: constants }] : []),
      ...options.filter((option) => !("const" in option)),
    ];
    return merged.length > 1 ? { anyOf: merged } : merged[0];
  }
  if (type.isStringLiteral()) return { const: type.value };
  if (type.flags & ts.TypeFlags.BooleanLiteral) return { const: checker.typeToString(type) === "true" };
  if (type.flags & ts.TypeFlags.String) return { type: "string" };
  if (type.flags & ts.TypeFlags.Number) return { type: "number" };
  if (type.flags & ts.TypeFlags.Unknown) return {};
  if (checker.isArrayType(type))
    return { type: "array", items: schemaOf(checker.getTypeArguments(type as ts.TypeReference)[0]) };
  const values = type.getStringIndexType();
  if (values) return { type: "object", additionalProperties: schemaOf(values) ?? false };
  if (
    !(type.flags & ts.TypeFlags.Object) ||
    type.getCallSignatures().length > 0 ||
    !type.getProperties().every((field) => field.declarations?.every(isOurs))
  )
    return undefined;
  const fields = type
    .getProperties()
    .map((field) => [field, schemaOf(checker.getTypeOfSymbol(field))])
    .filter(([, schema]) => schema);
  const required = fields.filter(([field]) => !isOptional(field)).map(([field]) => field.name);
  const properties = Object.fromEntries(
    fields.map(([field, schema]) => [field.name, { ...annotationsOf(field), ...schema }]),
  );
  return { type: "object", properties, ...(required.length > 0 && { required }), additionalProperties: false };
}

export function jsonSchema() {
  const args = checker.getDeclaredTypeOfSymbol(exported.find(({ name }) => name === "KubeflowArgs")!);
  return { $schema: "http://json-schema.org/draft-07/schema#", title: "pulumi-kubeflow settings", ...schemaOf(args) };
}

/** An example that only a program could write, such as an Output, is left out. */
function annotationsOf(field: ts.Symbol) {
  const { description, ...tags } = docOf(field);
  const asData = (text) => (text && /^([["{\d]|true|false)/.test(text) ? parse(text) : undefined);
  const example = asData(tags.example);
  return { description, default: asData(tags.default), examples: example === undefined ? undefined : [example] };
}
