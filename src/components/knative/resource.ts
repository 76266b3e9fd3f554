import type * as pulumi from "@pulumi/pulumi";
import { type ComponentArgs, NamespacedComponent, type Prerequisite } from "../base/resource";
import { knative } from "./spec";

export interface KnativeArgs extends ComponentArgs {
  /** A `Gateway`. */
  gateway: Prerequisite<"gateway">;
}

/** Knative Serving, and the cluster-local gateway. */
export class Knative extends NamespacedComponent<"knative" | "gateway" | "certManager"> {
  constructor(name: string, args: KnativeArgs, opts?: pulumi.ComponentResourceOptions) {
    super(knative, name, args, opts);
  }
}
