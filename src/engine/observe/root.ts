import * as pulumi from "@pulumi/pulumi";
import { parseUrn, type Root, type Urn } from "../names";
import { known } from "../outputs";
import { hasAliasedAncestor } from "../sdk-internals";

export async function urnIn(input: pulumi.Input<string>): Promise<Urn> {
  return parseUrn((await known(input))?.value ?? "");
}

/** A component gets its URN only after everything in its `dependsOn`, so this also waits for those resources. */
export async function rootOf(
  resource: pulumi.Resource,
  name: string,
  type: string,
  { aliases = [], parent }: pulumi.ComponentResourceOptions,
): Promise<Root> {
  const urnOf = (alias: string | pulumi.Alias): pulumi.Output<string> =>
    typeof alias === "string"
      ? pulumi.output(alias)
      : pulumi.createUrn(
          alias.name ?? name,
          alias.type ?? type,
          "parent" in alias ? alias.parent : parent,
          alias.project as string | undefined,
          alias.stack as string | undefined,
        );
  const [urn, ...former] = await Promise.all(
    [resource.urn, ...aliases.map((alias) => pulumi.output(alias).apply(urnOf))].map(urnIn),
  );
  return { urn, former, type, hasAliasedAncestor: hasAliasedAncestor(resource) };
}
