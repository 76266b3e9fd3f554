import { createRequire } from "node:module";
import { codeOf, suggest } from "../errors";
import {
  crdVersionsOf,
  isBuiltIn,
  isCrd,
  isPlaceholder,
  isPlainObject,
  mustGet,
  parseQuantity,
  versionOf,
} from "../manifest";
import type { Manifest, Path } from "../manifest";

/** Something that the API server would refuse. The cause never quotes a value, which might be a secret. */
export interface Flaw {
  readonly path: Path;
  readonly cause: string;
  /** A newer Kubernetes than the client library knows may accept it. */
  readonly isDoubtful?: boolean;
}

/** The part of OpenAPI that both CRDs and the client library's models can be read as. */
interface Schema {
  type?: string;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  required?: string[];
  enum?: unknown[];
  default?: unknown;
  "x-kubernetes-preserve-unknown-fields"?: boolean;
  "x-kubernetes-embedded-resource"?: boolean;
  /** The name of a model, which is loaded when a value needs it. */
  model?: string;
  isGrowing?: boolean;
}

const load = createRequire(__filename);
const models = new Map<string, Schema>();

/** Types that gain a field in most versions of Kubernetes. */
const GROWING = /^V1(PodSpec|Container|VolumeProjection|PodCertificateProjection|JobSpec|CSIDriverSpec|Device.*)$/;
/** The client's models call these text, and the API server takes a number too. */
const QUANTITIES =
  /^(limits|requests|hard|default|defaultRequest|max|min|maxLimitRequestRatio|capacity|podFixed|overhead|sizeLimit|divisor|averageValue)$/;

function schemaOfType(type: string, format: string | undefined, isQuantity: boolean): Schema {
  const [, item] = /^Array<(.+)>$/.exec(type) ?? [];
  const [, entry] = /^\{ \[key: string\]: (.+); \}$/.exec(type) ?? [];
  if (item) return { type: "array", items: schemaOfType(item, format, isQuantity) };
  if (entry) return { type: "object", additionalProperties: schemaOfType(entry, format, isQuantity) };
  if (type === "string") return { type: isQuantity ? "quantity" : type };
  if (type === "number") return { type: format?.startsWith("int") ? "integer" : type };
  if (type === "boolean") return { type };
  return /V\d/.test(type) ? { model: type } : {};
}

/** Empty for a type that the client library does not have. */
function schemaOfModel(name: string): Schema {
  if (models.has(name)) return mustGet(models, name);
  let schema: Schema = {};
  try {
    const fields: Record<"baseName" | "type" | "format", string>[] = load(
      `@kubernetes/client-node/dist/gen/models/${name}.js`,
    )[name].attributeTypeMap;
    const isQuantity = (field: string): boolean =>
      QUANTITIES.test(field) || (name === "V2MetricTarget" && field === "value");
    const entries = fields.map(({ baseName, type, format }) => [
      baseName,
      schemaOfType(type, format, isQuantity(baseName)),
    ]);
    schema = { type: "object", properties: Object.fromEntries(entries), isGrowing: GROWING.test(name) };
  } catch (error) {
    if (codeOf(error) !== "MODULE_NOT_FOUND") throw error;
  }
  models.set(name, schema);
  return schema;
}

const TYPES: Record<string, [(value: unknown) => boolean, string]> = {
  string: [(value) => typeof value === "string", "must be text. Put it in quotes."],
  integer: [Number.isInteger, "must be a whole number, without quotes."],
  number: [(value) => typeof value === "number", "must be a number, without quotes."],
  boolean: [(value) => typeof value === "boolean", "must be true or false, without quotes."],
  quantity: [(value) => !Number.isNaN(parseQuantity(value)), 'must be a quantity, such as "500m" or "20Gi".'],
  array: [Array.isArray, "must be a list."],
  object: [isPlainObject, "must be a map."],
};

function flawsAt(value: unknown, given: Schema, path: Path): Flaw[] {
  if (value === undefined || value === null || isPlaceholder(value)) return [];
  const schema = given.model ? schemaOfModel(given.model) : given;
  const [fits, cause] = TYPES[schema.type ?? ""] ?? [() => true];
  if (!fits(value)) return [{ path, cause }];
  if (schema.enum && !schema.enum.includes(value))
    return [{ path, cause: `must be one of ${schema.enum.join(", ")}.` }];
  if (Array.isArray(value)) return value.flatMap((item, at) => flawsAt(item, schema.items ?? {}, [...path, at]));
  if (!isPlainObject(value)) return [];
  const { properties = {}, additionalProperties: others, required = [] } = schema;
  const isOpen =
    !schema.properties ||
    others ||
    schema["x-kubernetes-preserve-unknown-fields"] ||
    schema["x-kubernetes-embedded-resource"];
  const missing = required.filter((key) => value[key] === undefined && properties[key]?.default === undefined);
  return [
    // A webhook may fill in a required field before the API server looks for it.
    ...missing.map((key) => ({ path: [...path, key], cause: "is required.", isDoubtful: true })),
    ...Object.entries(value).flatMap(([key, item]): Flaw[] => {
      if (Object.hasOwn(properties, key)) return flawsAt(item, properties[key], [...path, key]);
      if (isOpen || item === undefined) return flawsAt(item, typeof others === "object" ? others : {}, [...path, key]);
      return [unknownField(schema, [...path, key])];
    }),
  ];
}

function unknownField({ properties = {}, isGrowing }: Schema, path: Path): Flaw {
  const key = String(path.at(-1));
  const advice = suggest(key, Object.keys(properties), "");
  const neighbours = [
    "V1DeploymentSpec",
    "V1ObjectMeta",
    "V1PodSpec",
    "V1Container",
    "V1SecurityContext",
    "V1ResourceRequirements",
  ];
  const isMisplaced = neighbours.some((name) => Object.hasOwn(schemaOfModel(name).properties ?? {}, key));
  const isTypo = advice.startsWith("Did you mean");
  return {
    path,
    cause: `is not a field here. ${isMisplaced ? "Check its indentation." : advice}`,
    isDoubtful: isGrowing && !isTypo && !isMisplaced,
  };
}

/** Fields that an object's kind does not have, or has with another type. `crd` is given for a custom resource. */
export function typeFlaws(object: Manifest, crd: Manifest | undefined): Flaw[] {
  const version = versionOf(object);
  const metadata = { model: "V1ObjectMeta" };
  if (isBuiltIn(object) && !isCrd(object) && /^\w+$/.test(version + object.kind))
    return flawsAt(object, { model: `${version.replace("v", "V")}${object.kind}` }, []);
  const versions: { name: string; schema?: { openAPIV3Schema?: Schema } }[] = crdVersionsOf(crd).filter(
    ({ served }) => served,
  );
  const declared = versions.find(({ name }) => name === version);
  if (crd && !declared)
    return [{ path: ["apiVersion"], cause: `its CRD serves only ${versions.map(({ name }) => name).join(", ")}.` }];
  const schema: Schema = declared?.schema?.openAPIV3Schema ?? {};
  const properties = { ...schema.properties, apiVersion: {}, kind: {}, metadata };
  return flawsAt(object, { additionalProperties: !schema.properties, ...schema, properties }, []);
}
