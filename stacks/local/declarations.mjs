// Writes the package's declarations as one file that imports only Pulumi. The compiler's own import zod and the Kubernetes
// client, whose declarations do not compile under the settings that `pulumi new` writes.
import { statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

const inDist = (file) => fileURLToPath(new URL(`../../dist/${file}`, import.meta.url));
const [entry, target] = [inDist("index.d.ts"), inDist("public.d.ts")];
if (statSync(target, { throwIfNoEntry: false })?.mtimeMs > statSync(inDist(".tsbuildinfo")).mtimeMs) process.exit();

const ts = createRequire(import.meta.url)("typescript");
const program = ts.createProgram([entry], {
  strict: true,
  module: ts.ModuleKind.Node16,
  skipLibCheck: true,
  types: [],
});
const checker = program.getTypeChecker();
const resolve = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry))).map(resolve);
/** Grows as the declarations in it are written and name others. */
const wanted = new Set(exported);

const fileOf = (symbol) => symbol?.declarations?.[0]?.getSourceFile().fileName ?? "";
const isPulumis = (symbol) => fileOf(symbol).includes("/@pulumi/pulumi/");
const isBuiltIn = (symbol) => fileOf(symbol).includes("/typescript/lib/");

function commentOf(symbol) {
  const tags = symbol.getJsDocTags(checker).map(({ name, text }) => `@${name} ${ts.displayPartsToString(text)}`);
  const text = [ts.displayPartsToString(symbol.getDocumentationComment(checker)), ...tags].join(" ").trim();
  return text && fileOf(symbol).includes("@kubernetes/") === false ? `/** ${text} */\n` : "";
}

function fieldsOf(type) {
  const fields = checker.getPropertiesOfType(type).map((field) => {
    const mark = field.flags & ts.SymbolFlags.Optional ? "?" : "";
    return `${commentOf(field)}${JSON.stringify(field.name)}${mark}: ${spell(checker.getTypeOfSymbol(field))};`;
  });
  const values = type.getStringIndexType();
  return `{\n${[...fields, ...(values ? [`[key: string]: ${spell(values)};`] : [])].join("\n")}\n}`;
}

/** A type in full, down to the names that Pulumi, the language or this package export. */
function spell(type) {
  const symbol = type.aliasSymbol ?? type.symbol;
  const isReference = type.flags & ts.TypeFlags.Object && type.objectFlags & ts.ObjectFlags.Reference;
  if (
    exported.includes(symbol) ||
    isPulumis(symbol) ||
    (isBuiltIn(symbol) && (isReference || type.isClassOrInterface()))
  ) {
    const given = type.aliasTypeArguments ?? (isReference ? checker.getTypeArguments(type) : []);
    const count = symbol.declarations[0].typeParameters?.length ?? 0;
    const list = count > 0 ? `<${given.slice(0, count).map(spell).join(", ")}>` : "";
    return `${isPulumis(symbol) ? "pulumi." : ""}${symbol.name}${list}`;
  }
  if (type.isUnionOrIntersection()) return `(${type.types.map(spell).join(type.isUnion() ? " | " : " & ")})`;
  if (!(type.flags & ts.TypeFlags.Object)) return checker.typeToString(type);
  const [call] = type.getCallSignatures();
  if (!call) return fieldsOf(type);
  const parameters = call.parameters.map((each) => `${each.name}: ${spell(checker.getTypeOfSymbol(each))}`);
  return `((${parameters.join(", ")}) => ${spell(call.getReturnType())})`;
}

/** A declaration's own text, with each name in it made to refer into this file. Undefined if it is derived from a value. */
function copy(declaration) {
  const edits = [];
  let isDerived = false;
  const visit = (node) => {
    isDerived ||= ts.isTypeQueryNode(node);
    const name = ts.isTypeReferenceNode(node)
      ? node.typeName
      : ts.isImportTypeNode(node)
        ? node.qualifier
        : (ts.isExpressionWithTypeArguments(node) || ts.isComputedPropertyName(node)) && node.expression;
    const symbol = name && resolve(checker.getSymbolAtLocation(name));
    if (symbol && !(symbol.flags & ts.SymbolFlags.TypeParameter) && !isBuiltIn(symbol))
      edits.push({ symbol, start: ts.isImportTypeNode(node) ? node.getStart() : name.getStart(), end: name.end });
    ts.forEachChild(node, visit);
  };
  visit(declaration);
  const isHiddenAlias = (symbol) =>
    symbol.flags & ts.SymbolFlags.TypeAlias && !exported.includes(symbol) && !isPulumis(symbol);
  const derives = ({ symbol }) =>
    fileOf(symbol).includes("/zod/") || (isHiddenAlias(symbol) && !copy(symbol.declarations[0]));
  if (isDerived || edits.some(derives)) return undefined;
  let text = declaration.getSourceFile().text.slice(0, declaration.end);
  for (const { symbol, start, end } of edits.toReversed()) {
    if (!isPulumis(symbol)) wanted.add(symbol);
    text = text.slice(0, start) + (isPulumis(symbol) ? "pulumi." : "") + symbol.name + text.slice(end);
  }
  return text.slice(declaration.getStart()).replace(/^export /, "");
}

function declare(symbol) {
  const [declaration] = symbol.declarations;
  if (ts.isVariableDeclaration(declaration)) return `declare const ${declaration.getText()};`;
  const copied = fileOf(symbol).includes("@kubernetes/") ? undefined : copy(declaration);
  if (copied) return copied;
  const type = checker.getDeclaredTypeOfSymbol(symbol);
  if (type.isUnion()) return `type ${symbol.name} = ${type.types.map(spell).join(" | ")};`;
  return `interface ${symbol.name} ${fieldsOf(type)}`;
}

const parts = ['import * as pulumi from "@pulumi/pulumi";'];
for (const symbol of wanted)
  parts.push(`${commentOf(symbol)}${exported.includes(symbol) ? "export " : ""}${declare(symbol)}`);
// Without the last line, a declaration file exports all that it declares.
writeFileSync(target, `${[...parts, "export {};"].join("\n\n")}\n`);
