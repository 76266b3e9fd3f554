import * as pulumi from "@pulumi/pulumi";
import type { ComponentIdentity } from "../../blueprint/catalog";
import type { ComponentType } from "../../blueprint/spec";
import type { Cluster } from "../../cluster/cluster";
import type { Common, CommonArgs } from "../../config/common";
import { Installation, type Prepared, type Started } from "../../engine/installation";
import { tokenOf } from "../../engine/names";
import { heldByStack } from "../../engine/observe/held";
import { forPulumi } from "../../engine/outputs";
import { KubeflowError } from "../../errors";
import { lockFor, namesRelease } from "../../releases";
import { heldKey, releaseFor } from "../../releases/held";
import type { Lock } from "../../source/lock";
import { composePlatform } from "../kubeflow/blueprint";
import { type Prerequisite, type Provides, providesOf } from "./prerequisite";
import { prepare } from "./standalone";

/** What every component that is used on its own takes. */
export interface ComponentArgs extends CommonArgs {
  /** Other components whose objects this one's may need. The order between them is derived from the manifests. */
  after?: Prerequisite[];
}

type ComponentClass<T> = new (name: string, args: never, opts: pulumi.ComponentResourceOptions) => T;

function prepareRoot(
  type: ComponentType | ComponentIdentity,
  name: string,
  args: object,
  opts: pulumi.ComponentResourceOptions,
): Prepared {
  try {
    if ("kubeconfig" in args && args.kubeconfig !== undefined && opts.provider) {
      throw new KubeflowError(
        `kubeconfig: "${name}" also has the \`provider\` option, and the two may name different clusters.`,
        "Remove one of them.",
      );
    }
    const warnings: string[] = [];
    const lockOf = (common: Common, ofPrerequisites?: Lock): Lock => {
      if (namesRelease(common)) return lockFor(common);
      const held = heldByStack();
      if (ofPrerequisites && !held[heldKey(tokenOf(type), name)]) return ofPrerequisites;
      const chosen = releaseFor({ type: tokenOf(type), name }, held);
      warnings.push(...chosen.warnings);
      return lockFor(chosen);
    };
    const subject = `${type.className} "${name}"`;
    const prepared = "settings" in type ? prepare(type, name, args, lockOf) : composePlatform(args, subject, lockOf);
    const { blueprint } = prepared;
    return { ...prepared, blueprint: { ...blueprint, warnings: [...warnings, ...blueprint.warnings] } };
  } catch (error) {
    throw forPulumi(error);
  }
}

/** The base of every component. One that the user makes starts an installation, and its children share it. */
export abstract class Component<Id extends string> extends pulumi.ComponentResource {
  /** What dependants take as an argument. */
  readonly provides: Provides<Id>;

  /** @internal */
  protected readonly installation: Installation;
  /** @internal */
  protected readonly isRoot: boolean;
  private readonly childPrefix: string;
  private readonly waits: Promise<unknown>[];

  /** @internal */
  constructor(type: ComponentIdentity, name: string, args: object = {}, opts: pulumi.ComponentResourceOptions = {}) {
    // Bad settings throw here, before anything is registered.
    const given = args instanceof Installation ? args : prepareRoot(type, name, args, opts);
    // A component's arguments would be stored in state, secrets among them.
    super(tokenOf(type), name, {}, opts);
    const installation =
      given instanceof Installation ? given : new Installation(given, { resource: this, type, name, opts });
    this.installation = installation;
    this.isRoot = args !== installation;
    this.childPrefix = name;
    this.waits = [installation.attach(type.id, this, name)];
    const { catalog, plan } = installation.blueprint;
    const steps = plan.steps.filter(
      (step) => this.isRoot || [step.component, catalog.holderOf(step)].includes(type.id),
    );
    this.provides = providesOf(
      steps.map(({ object }) => object),
      { installation },
    );
  }

  /** Pulumi waits for this before it resolves a `dependsOn` on the component, so a dependant finds it serving. */
  protected override async initialize(): Promise<void> {
    // It is called from the base constructor, before any child exists.
    await Promise.resolve();
    await Promise.all(this.waits);
    if (this.isRoot) await this.installation.finish();
  }

  /** @internal */
  async untilServing(): Promise<void> {
    await this.getData();
  }

  /** Adds work on the cluster that an update does once the class's own objects serve. @internal */
  protected afterServing(work: (cluster: Cluster, run: Started) => Promise<void>): void {
    const { installation } = this;
    const done = Promise.all([installation.started, ...this.waits]).then(([run]) =>
      run.cluster && !run.mode.isPreview ? work(run.cluster, run) : undefined,
    );
    this.waits.push(installation.failing(done));
  }

  /** @internal */
  protected addChild<T extends Component<never>>(Child: ComponentClass<T>, suffix: string): T {
    const child = new Child(`${this.childPrefix}-${suffix}`, this.installation as never, { parent: this });
    this.waits.push(child.getData());
    return child;
  }

  /** @internal */
  protected onceServing<T>(value: pulumi.Input<T>): pulumi.Output<T> {
    return pulumi.output(this.getData()).apply(() => value) as pulumi.Output<T>;
  }
}
