import type * as pulumi from "@pulumi/pulumi";
import type { ExistingSettings, OperatorSettings } from "../base";
import { describeExisting, NamespacedComponent } from "../base/resource";
import type { ComponentArgs, Prerequisite, Provides } from "../base/resource";
import { trainingOperator } from "./spec";

export interface TrainingOperatorArgs extends OperatorSettings, ComponentArgs {
  /** A `Namespaces` that holds its namespace. Without one, the namespace is created. */
  namespaces?: Prerequisite<"namespaces">;
}

/** Training Operator v1: PyTorchJob, TFJob and their kin. */
export class TrainingOperator extends NamespacedComponent<"trainingOperator"> {
  constructor(name: string, args: TrainingOperatorArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super(trainingOperator, name, args, opts);
  }

  /** Stands for one that others installed. Kueue looks for its CRDs on each `pulumi up`. */
  static existing(existing: ExistingSettings = {}): Provides<"trainingOperator"> {
    return describeExisting(trainingOperator, { existing });
  }
}
