import * as pulumi from "@pulumi/pulumi";
import { parseUrn, type Urn } from "./names";
import { known } from "./outputs";

async function parse(input: pulumi.Input<string>): Promise<Urn> {
  return parseUrn((await known(input))!.value);
}

/** Gives a resource, by its name, type and parent, the URNs that it had under its component's aliases. */
export type FormerUrns = (name: string, type: string, parent: pulumi.Resource) => Promise<string>[];

/**
 * The engine hands a component's alias down to its children only if the new URN is not yet in the state. A rename that
 * the preflight refused leaves it there, and the run with the alias would then delete every object under its old name.
 */
export class Renames {
  private readonly former: Promise<Urn>[];

  constructor(
    private readonly root: pulumi.Resource,
    name: string,
    type: string,
    { aliases = [], parent }: pulumi.ComponentResourceOptions,
  ) {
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
    this.former = aliases.map((alias) => parse(pulumi.output(alias).apply(urnOf)));
  }

  async formerNames(): Promise<string[]> {
    return (await Promise.all(this.former)).map(({ name }) => name);
  }

  readonly formerUrns: FormerUrns = (name, type, parent) =>
    this.former.map(async (pending) => {
      const [former, root, holder] = await Promise.all([pending, parse(this.root.urn), parse(parent.urn)]);
      const types = `${former.types}${holder.types.slice(root.types.length)}$${type}`;
      return `${former.prefix}::${types}::${former.name}${name.slice(root.name.length)}`;
    });
}
