// Reads the package's public types, and writes the reference, the JSON Schema and the API report from them.
import { join } from "node:path";
import ts from "typescript";
import { ROOT } from "../../stacks/local/shell";

const entry = join(ROOT, "dist/index.d.ts");
const program = ts.createProgram([entry], {
  strict: true,
  module: ts.ModuleKind.Node16,
  skipLibCheck: true,
  types: [],
});
const checker = program.getTypeChecker();
const exported = checker
  .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)!)!)
  .map((symbol) => checker.getAliasedSymbol(symbol))
  .sort((left, right) => (left.name < right.name ? -1 : 1));

const isOurs = (node) => node.getSourceFile().fileName.startsWith(join(ROOT, "dist"));
const docOf = (symbol) => ts.displayPartsToString(symbol.getDocumentationComment(checker)).replace(/\s+/g, " ");
const printer = ts.createPrinter({ removeComments: true });
const textOf = (node) => printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile());

/** Every export's declaration without its comments. A line that goes or changes may be a break. */
export function apiReport() {
  const lines = exported.flatMap(({ declarations }) => declarations!.map(textOf).join("\n").split("\n"));
  return `${lines.filter((line) => !/^\s+private /.test(line)).join("\n")}\n`;
}

export function reference() {
  const cell = (text) => text.replace(/\s+/g, " ").replaceAll("|", "\\|");
  const link = (text) =>
    exported
      .filter(({ name }) => new RegExp(`\\b${name}\\b`).test(text))
      .map(({ name }) => `[${name}](#${name.toLowerCase()})`);
  const sections = exported.map((symbol) => {
    const node: any = symbol.declarations![0];
    const members = (node.members ?? []).filter(
      (member) => member.name && member.type && member.name.getText() !== "initialize",
    );
    const rows = members.map((member) => {
      const name = `${member.parameters ? `${symbol.name}.` : ""}${member.name.getText()}${member.parameters ? "()" : ""}${member.questionToken ? "?" : ""}`;
      const type = textOf(member.type).replaceAll("pulumi.", "");
      const see = link(type).length > 0 ? ` See ${link(type).join(", ")}.` : "";
      return `| \`${name}\` | \`${cell(type)}\` | ${cell(docOf(checker.getSymbolAtLocation(member.name)))}${see} |`;
    });
    const bases = ts.isInterfaceDeclaration(node)
      ? (node.heritageClauses ?? []).flatMap((clause) => link(textOf(clause)))
      : [];
    const constructor = node.members?.find(ts.isConstructorDeclaration);
    return [
      `## ${symbol.name}`,
      docOf(symbol),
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
    const options = type.types.map(schemaOf).filter(Boolean);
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
    !type.symbol?.declarations?.every(isOurs)
  )
    return undefined;
  const fields = type
    .getProperties()
    .map((field) => [field, schemaOf(checker.getTypeOfSymbol(field))])
    .filter(([, schema]) => schema);
  const required = fields.filter(([field]) => !(field.flags & ts.SymbolFlags.Optional)).map(([field]) => field.name);
  const properties = Object.fromEntries(
    fields.map(([field, schema]) => [field.name, { description: docOf(field), ...schema }]),
  );
  return { type: "object", properties, ...(required.length > 0 && { required }), additionalProperties: false };
}

export function jsonSchema() {
  const args = checker.getDeclaredTypeOfSymbol(exported.find(({ name }) => name === "KubeflowArgs")!);
  return { $schema: "http://json-schema.org/draft-07/schema#", title: "pulumi-kubeflow settings", ...schemaOf(args) };
}
