import { isCrd, type Manifest, type V1JSONSchemaProps } from "../manifest";

export function dropDescriptions(objects: readonly Manifest[]): void {
  for (const { spec } of objects.filter(isCrd)) {
    for (const version of spec.versions) dropFrom(version.schema?.openAPIV3Schema);
  }
}

/** Follows the schema's structure, because a property or a default's field may itself be called `description`. */
function dropFrom(schema: V1JSONSchemaProps | undefined): void {
  if (typeof schema !== "object" || schema === null) return;
  delete schema.description;
  const lists = [schema.items, schema.additionalProperties, schema.not, schema.allOf, schema.anyOf, schema.oneOf];
  [...Object.values(schema.properties ?? {}), ...lists.flat()].forEach(dropFrom);
}
