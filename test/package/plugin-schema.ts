// Writes the schema of the Pulumi package from the same types as the reference.
import ts from "typescript";
import { checker, docOf, exported, interfaceLike, isOptional, isOurs, membersOf } from "./api";

const ANY = { $ref: "pulumi.json#/Any" };
const COMPONENTS = { Kubeflow: ["url", "address", "email", "password", "integrations"], Trainer: [], Overlay: [] };
const ONLY_IN_NODE = ["transform", "crdState"];
const symbolOf = (wanted) => exported.find(({ name }) => name === wanted)!;
const isPending = (type: ts.Type) => /^(Promise|OutputInstance)$/.test(type.symbol?.name);
const isPrerequisite = (type: ts.Type) => Boolean(type.getProperty("provides") ?? type.getProperty("webhooks"));

export function pluginSchema() {
  const types = {};

  /** `name` is for a map of settings that has no interface of its own. */
  function specOf(type: ts.Type, name) {
    const members = (type.isUnion() ? membersOf(type) : [type]).filter(
      ({ flags }) => !(flags & ts.TypeFlags.Undefined),
    );
    if (members.some(isPrerequisite)) return ANY;
    const forms = members.filter((member) => !isPending(member)).map((member) => formOf(member, name));
    const distinct = [...new Map(forms.map((form) => [JSON.stringify(form), form])).values()];
    const plain = !members.some(isPending) && distinct[0] !== ANY ? { plain: true } : {};
    if (distinct.length === 1) return { ...distinct[0], ...plain };
    // Python's SDK fails on a list whose type is a union.
    if (distinct.some((form) => form.type === "array")) return ANY;
    return { oneOf: distinct.map((form) => ({ ...form, ...plain })), ...plain };
  }

  function formOf(type: ts.Type, name) {
    if (type.flags & ts.TypeFlags.StringLike) return { type: "string" };
    if (type.flags & ts.TypeFlags.BooleanLike) return { type: "boolean" };
    if (type.flags & ts.TypeFlags.NumberLike) return { type: "number" };
    if (checker.isArrayType(type))
      return { type: "array", items: specOf(checker.getTypeArguments(type as ts.TypeReference)[0], name) };
    if (!(type.flags & ts.TypeFlags.Object)) return ANY;
    const values = type.getStringIndexType();
    if (values) return { type: "object", additionalProperties: specOf(values, name) };
    const named = exported.find((symbol) => symbol === type.symbol) ?? interfaceLike(type);
    const own = named?.name.replace(/Args$/, "") ?? name;
    const { properties, required } = fieldsOf(type, own);
    const spec = { type: "object", description: named && docOf(named).description, properties, required };
    // Two forms of one setting may both lack an interface.
    let token = `kubeflow:index:${own}`;
    for (let at = 2; types[token] && JSON.stringify(types[token]) !== JSON.stringify(spec); at++)
      token = `kubeflow:index:${own}${at}`;
    types[token] = spec;
    return { $ref: `#/types/${token}` };
  }

  function fieldsOf(type: ts.Type, parent) {
    const fields = type
      .getProperties()
      .filter((field) => field.declarations?.every(isOurs) && !ONLY_IN_NODE.includes(field.name))
      .sort((left, right) => (left.name < right.name ? -1 : 1));
    const entries = fields.map((field) => {
      const own = checker.getTypeOfSymbol(field);
      const name = `${parent.replace(/Settings$/, "")}${field.name[0].toUpperCase()}${field.name.slice(1)}`;
      return [field.name, { description: descriptionOf(field, own), ...specOf(own, name) }];
    });
    const required = fields.filter((field) => !isOptional(field)).map(({ name }) => name);
    return { properties: Object.fromEntries(entries), required: required.length > 0 ? required : undefined };
  }

  function resourceOf([name, outputs]) {
    const { properties: inputProperties, required } = fieldsOf(
      checker.getDeclaredTypeOfSymbol(symbolOf(`${name}Args`)),
      name,
    );
    const instance = checker.getDeclaredTypeOfSymbol(symbolOf(name));
    const properties = outputs.map((output) => [
      output,
      {
        description: docOf(instance.getProperty(output)!).description,
        ...(output === "integrations" ? { type: "object", additionalProperties: ANY } : { type: "string" }),
      },
    ]);
    const { description } = docOf(symbolOf(name));
    const spec = { description, isComponent: true, inputProperties, requiredInputs: required };
    return [`kubeflow:index:${name}`, { ...spec, properties: Object.fromEntries(properties) }];
  }

  const resources = Object.fromEntries(Object.entries(COMPONENTS).map(resourceOf));
  return {
    name: "kubeflow",
    displayName: "Kubeflow",
    description: "Install Kubeflow in one pulumi up, on the first try",
    license: "Apache-2.0",
    language: { python: { respectSchemaVersion: true, inputTypes: "classes-and-dicts" } },
    resources,
    types: Object.fromEntries(Object.entries(types).sort(([left], [right]) => (left < right ? -1 : 1))),
  };
}

function descriptionOf(field: ts.Symbol, type: ts.Type) {
  const doc = docOf(field);
  const choices = (type.isUnion() ? membersOf(type) : []).flatMap((each) => (each.isStringLiteral() ? each.value : []));
  const sentences = [
    doc.description,
    choices.length > 0 && `The choices are ${choices.map((choice) => `\`${choice}\``).join(", ")}.`,
    doc.default && `The default is \`${doc.default}\`.`,
    // An example that is code would be TypeScript.
    doc.example && /^(["\d[{]|true|false)/.test(doc.example) && `For example, \`${doc.example}\`.`,
  ];
  return sentences.filter(Boolean).join(" ");
}
