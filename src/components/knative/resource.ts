import type * as pulumi from "@pulumi/pulumi";
import type { ComponentArgs } from "../base/component";
import { NamespacedComponent } from "../base/namespaced";
import type { Prerequisite } from "../base/prerequisite";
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
