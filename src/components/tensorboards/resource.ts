import type * as pulumi from "@pulumi/pulumi";
import { type ComponentArgs, NamespacedComponent, type Prerequisite } from "../base/resource";
import { tensorboards } from "./spec";

export interface TensorboardsArgs extends ComponentArgs {
  /** A `Gateway`. */
  gateway: Prerequisite<"gateway">;
}

/** The TensorBoard controller and its web app. */
export class Tensorboards extends NamespacedComponent<"tensorboards" | "gateway" | "certManager"> {
  constructor(name: string, args: TensorboardsArgs, opts?: pulumi.ComponentResourceOptions) {
    super(tensorboards, name, args, opts);
  }
}
