import type * as pulumi from "@pulumi/pulumi";
import type { ExistingSettings, OperatorSettings } from "../config/component-args";
import type { ComponentArgs } from "./component";
import { Resident } from "./namespaces";
import { describeExisting } from "./prepare";
import type { Prerequisite, Provides } from "./provides";

export interface TrainingOperatorArgs extends OperatorSettings, ComponentArgs {
  /** A `Namespaces` that holds its namespace. Without one, the namespace is created. */
  namespaces?: Prerequisite;
}

/** Training Operator v1: PyTorchJob, TFJob and their kin. */
export class TrainingOperator extends Resident {
  constructor(name: string, args: TrainingOperatorArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super("trainingOperator", name, args, opts);
  }

  /** Stands for one that others installed. Kueue looks for its CRDs on each `pulumi up`. */
  static existing(existing: ExistingSettings = {}): Provides {
    return describeExisting("trainingOperator", { existing });
  }
}
