import * as pulumi from "@pulumi/pulumi";
import { PLATFORM } from "../blueprint/catalog";
import { parseUrn, tokenOf, type Urn } from "./names";
import { known } from "./outputs";
import { hasAliasedAncestor } from "./sdk-internals";

async function parse(input: pulumi.Input<string>): Promise<Urn> {
  return parseUrn((await known(input))?.value ?? "");
}

/**
 * The engine hands a component's alias down to its children only if the new URN is not yet in the state. A rename that
 * the preflight refused leaves it there, and the run with the alias would then delete every object under its old name.
 */
export class Renames {
  /** The component's URN, and then those of its aliases. */
  readonly urns: Promise<Urn>[];
  private readonly former: Promise<Urn>[];

  constructor(
    private readonly root: pulumi.Resource,
    name: string,
    readonly type: string,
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
    this.urns = [parse(root.urn), ...this.former];
  }

  async formerNames(): Promise<string[]> {
    return (await Promise.all(this.former)).map(({ name }) => name);
  }

  /** The types in the component's URN. Undefined for a `Kubeflow` with no parent, whose objects do not state them. */
  async rootType(): Promise<string | undefined> {
    const types = (await this.urns[0]).types.replace("pulumi:pulumi:Stack$", "");
    return types === tokenOf(PLATFORM) ? undefined : types;
  }

  /** Gives a test of whether a URN in the state, under a top component of that name, is this component's. */
  async recogniser(): Promise<(urn: Urn, rootName: string) => boolean> {
    const roots = await Promise.all(this.urns);
    // The engine derives aliases from those of a parent, under which any chain of types may have been this one's.
    const mayHaveMoved = hasAliasedAncestor(this.root);
    return ({ types }, rootName) =>
      roots.some(
        (root) =>
          root.name === rootName &&
          (types.startsWith(`${root.types}$`) || (mayHaveMoved && types.split("$").includes(this.type))),
      );
  }

  /** The URNs that a resource had under its component's aliases. */
  formerUrns(name: string, type: string, parent: pulumi.Resource): Promise<string>[] {
    return this.former.map(async (pending) => {
      const [former, root, holder] = await Promise.all([pending, parse(this.root.urn), parse(parent.urn)]);
      const types = `${former.types}${holder.types.slice(root.types.length)}$${type}`;
      return `${former.prefix}::${types}::${former.name}${name.slice(root.name.length)}`;
    });
  }
}
