import type * as pulumi from "@pulumi/pulumi";
import { type ComponentArgs, NamespacedComponent, type Prerequisite } from "../base/resource";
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
