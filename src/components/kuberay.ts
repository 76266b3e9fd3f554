import type * as pulumi from "@pulumi/pulumi";
import type { ExistingSettings, OperatorSettings } from "../config/component-args";
import type { ComponentArgs } from "./component";
import { Resident } from "./namespaces";
import { describeExisting } from "./prepare";
import type { Prerequisite, Provides } from "./provides";

export interface KubeRayArgs extends OperatorSettings, ComponentArgs {
  /** A `Namespaces` that holds its namespace. Without one, the namespace is created. */
  namespaces?: Prerequisite;
}

/** The Ray operator. */
export class KubeRay extends Resident {
  constructor(name: string, args: KubeRayArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super("kuberay", name, args, opts);
  }

  /** Stands for one that others installed. Kueue looks for its CRDs on each `pulumi up`. */
  static existing(existing: ExistingSettings = {}): Provides {
    return describeExisting("kuberay", { existing });
  }
}
