import * as pulumi from "@pulumi/pulumi";
import { type Blueprint, ownSteps } from "../blueprint/blueprint";
import { nameIn, ownerOf } from "../cluster/inventory";
import type { Holder, State } from "../cluster/preflight/check";
import { KubeflowError, messageOf } from "../errors";
import { isPartial, keyOf, type Manifest } from "../manifest";
import { nameOf, parseUrn, type Urn } from "./names";
import type { Renames } from "./renames";
import { readStack } from "./sdk-internals";

interface Recorded {
  readonly urn: Urn;
  readonly object: Manifest;
  /** The name of the component that the user made, of which this object is a part. */
  readonly rootName: string;
}

/** This is slow, so it is called only when the live objects' annotations do not answer a check's question. */
async function readState(): Promise<Recorded[]> {
  const stackName = [pulumi.getOrganization(), pulumi.getProject(), pulumi.getStack()].join("/");
  // A backend with the older layout of folders takes a stack's bare name.
  const outputs = await readStack(stackName)
    .catch(() => readStack(pulumi.getStack()))
    .catch((cause: unknown) => {
      throw new KubeflowError(
        `The stack's state cannot be read, so what this run would delete is not known: ${messageOf(cause)}`,
        "Nothing was written.",
      );
    });
  return Object.entries(outputs).flatMap(([urn, { outputs: object }]) => {
    const owner = object?.metadata && ownerOf(object);
    return object && owner ? [{ urn: parseUrn(urn), object, rootName: nameIn(owner) }] : [];
  });
}

/** What Pulumi has on record of the objects that this library wrote. */
export class StackState implements State {
  private records?: Promise<(Recorded & { isOwn: boolean })[]>;

  constructor(
    private readonly blueprint: Blueprint,
    private readonly renames: Renames,
  ) {}

  async departing(): Promise<Manifest[]> {
    const endings = ownSteps(this.blueprint).map((step) => nameOf("", step));
    const own = (await this.read()).filter(({ isOwn, object }) => isOwn && !isPartial(object));
    return own.filter(({ urn }) => !endings.some((ending) => urn.name.endsWith(ending))).map(({ object }) => object);
  }

  /** This component's object, as it was at the end of the last run. */
  async find(object: Manifest): Promise<Manifest | undefined> {
    return (await this.recordsOf(object)).find(({ isOwn }) => isOwn)?.object;
  }

  async has(object: Manifest): Promise<boolean> {
    return (await this.recordsOf(object)).length > 0;
  }

  async otherHolderOf(object: Manifest): Promise<Holder | undefined> {
    const records = await this.recordsOf(object);
    if (records.length === 0 || records.some(({ isOwn }) => isOwn)) return undefined;
    const [{ urn, rootName }] = records;
    const types = urn.types.split("$");
    const root = types.slice(0, types.findIndex((type) => type.startsWith("kubeflow:")) + 1);
    return { urn: `${urn.prefix}::${root.join("$")}::${rootName}`, isSameClass: root.at(-1) === this.renames.type };
  }

  private async recordsOf(object: Manifest): Promise<(Recorded & { isOwn: boolean })[]> {
    const key = keyOf(object);
    return (await this.read()).filter(
      (each) => each.object.metadata.name === object.metadata.name && keyOf(each.object) === key,
    );
  }

  private read(): Promise<(Recorded & { isOwn: boolean })[]> {
    return (this.records ??= Promise.all([readState(), this.renames.recogniser()]).then(([records, isOwn]) =>
      records.map((each) => ({ ...each, isOwn: isOwn(each.urn, each.rootName) })),
    ));
  }
}
