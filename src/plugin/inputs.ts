import * as pulumi from "@pulumi/pulumi";
import { isStructural, mustBePlain } from "../config/check";
import { known } from "../engine/outputs";
import { isPlainObject, type Path } from "../manifest";

/** The parts of a Pulumi package's schema that are read here. */
export interface PackageSchema {
  resources: Record<string, { inputProperties: Properties; properties?: Properties }>;
  types: Record<string, { properties: Properties }>;
}

type Properties = Record<string, TypeSpec>;

interface TypeSpec {
  $ref?: string;
  oneOf?: TypeSpec[];
  items?: TypeSpec;
  additionalProperties?: TypeSpec;
  plain?: boolean;
}

const ANY = "pulumi.json#/Any";

/**
 * Turns what another language sent into a class's arguments. Such a language may wrap a whole map in an Output because
 * one value in it is a secret, and the library takes Outputs only at the leaves.
 */
export function argsFrom(
  inputs: pulumi.Inputs,
  properties: Properties,
  { types }: PackageSchema,
): Promise<Record<string, unknown>> {
  async function settle(value: unknown, specs: TypeSpec[], path: Path, isSecret: boolean): Promise<unknown> {
    const forms = specs.flatMap((spec) => spec.oneOf ?? spec);
    const free = forms.filter(({ $ref }) => $ref === ANY);
    const takesOutput = free.length > 0 ? !isStructural(path) : specs.some(({ plain }) => !plain);
    if (pulumi.Output.isInstance(value)) {
      const [result, secret] = await Promise.all([known(value), pulumi.isSecret(value)]);
      // An Output that is kept where a plain value is needed is refused by its path.
      if (!result || (typeof result.value !== "object" && (secret || takesOutput))) return value;
      return settle(result.value, specs, path, isSecret || secret);
    }
    if (Array.isArray(value)) {
      const items = [...free, ...forms.flatMap((form) => form.items ?? [])];
      return Promise.all(value.map((item, at) => settle(item, items, [...path, at], isSecret)));
    }
    if (isPlainObject(value)) {
      const shapes = forms
        .flatMap(({ $ref = "" }) => types[$ref.replace("#/types/", "")] ?? [])
        .map((type) => type.properties);
      const others = [...free, ...forms.flatMap((form) => form.additionalProperties ?? [])];
      return settleFields(value, shapes, others, path, isSecret);
    }
    // A value that must be plain is a name, and is not secret. An overlay's text may hold the secret, so it is marked,
    // and the checks then refuse it.
    const isHidden = isSecret && (takesOutput || path.at(-1) === "yaml") && !mustBePlain(path, value);
    return typeof value === "string" && isHidden ? pulumi.secret(value) : value;
  }

  async function settleFields(
    map: object,
    shapes: Properties[],
    others: TypeSpec[],
    path: Path,
    isSecret: boolean,
  ): Promise<Record<string, unknown>> {
    const fields = Object.entries(map).map(async ([given, value]) => {
      // Python leaves a dict's keys as they are where a setting has more than one form.
      const camel = given.replace(/_([a-z0-9])/g, (_, letter: string) => letter.toUpperCase());
      const key = shapes.some((shape) => Object.hasOwn(shape, camel)) ? camel : given;
      const specs = [...shapes.flatMap((shape) => (Object.hasOwn(shape, key) ? shape[key] : [])), ...others];
      return [key, await settle(value, specs, [...path, key], isSecret)];
    });
    return Object.fromEntries(await Promise.all(fields));
  }

  return settleFields(inputs, [properties], [], [], false);
}
