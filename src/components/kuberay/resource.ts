import type * as pulumi from "@pulumi/pulumi";
import type { ComponentArgs } from "../base/component";
import type { OperatorSettings } from "../base/job-operator";
import { NamespacedComponent } from "../base/namespaced";
import type { Prerequisite, Provides } from "../base/prerequisite";
import type { ExistingSettings } from "../base/settings";
import { describeExisting } from "../base/standalone";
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
