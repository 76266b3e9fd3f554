import type * as pulumi from "@pulumi/pulumi";
import type { ComponentArgs } from "../base/component";
import type { OperatorSettings } from "../base/job-operator";
import { NamespacedComponent } from "../base/namespaced";
import type { Prerequisite, Provides } from "../base/prerequisite";
import type { ExistingSettings } from "../base/settings";
import { describeExisting } from "../base/standalone";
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
