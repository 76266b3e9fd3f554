import type * as pulumi from "@pulumi/pulumi";
import type { ComponentArgs } from "./component";
import { Resident } from "./namespaces";
import type { Prerequisite } from "./provides";

export interface SparkOperatorArgs extends ComponentArgs {
  /** A `Namespaces` that holds its namespace. Without one, the namespace is created. */
  namespaces?: Prerequisite;
}

/** The Spark Operator. */
export class SparkOperator extends Resident {
  constructor(name: string, args: SparkOperatorArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super("sparkOperator", name, args, opts);
  }
}
