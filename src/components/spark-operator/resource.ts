import type * as pulumi from "@pulumi/pulumi";
import type { ComponentArgs } from "../base/component";
import { NamespacedComponent } from "../base/namespaced";
import type { Prerequisite } from "../base/prerequisite";
import { sparkOperator } from "./spec";

export interface SparkOperatorArgs extends ComponentArgs {
  /** A `Namespaces` that holds its namespace. Without one, the namespace is created. */
  namespaces?: Prerequisite<"namespaces">;
}

/** The Spark Operator. */
export class SparkOperator extends NamespacedComponent<"sparkOperator"> {
  constructor(name: string, args: SparkOperatorArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super(sparkOperator, name, args, opts);
  }
}
