import type * as pulumi from "@pulumi/pulumi";
import type { ExistingSettings, OperatorSettings } from "../base";
import { describeExisting, NamespacedComponent } from "../base/resource";
import type { ComponentArgs, Prerequisite, Provides } from "../base/resource";
import { kuberay } from "./spec";

export interface KubeRayArgs extends OperatorSettings, ComponentArgs {
  /** A `Namespaces` that holds its namespace. Without one, the namespace is created. */
  namespaces?: Prerequisite<"namespaces">;
}

/** The Ray operator. */
export class KubeRay extends NamespacedComponent<"kuberay"> {
  constructor(name: string, args: KubeRayArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super(kuberay, name, args, opts);
  }

  /** Stands for one that others installed. Kueue looks for its CRDs on each `pulumi up`. */
  static existing(existing: ExistingSettings = {}): Provides<"kuberay"> {
    return describeExisting(kuberay, { existing });
  }
}
