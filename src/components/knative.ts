import type * as pulumi from "@pulumi/pulumi";
import type { ComponentArgs } from "./component";
import { Resident } from "./namespaces";
import type { Prerequisite } from "./provides";

export interface KnativeArgs extends ComponentArgs {
  /** A `Gateway`. */
  gateway: Prerequisite;
}

/** Knative Serving, and the cluster-local gateway. */
export class Knative extends Resident {
  constructor(name: string, args: KnativeArgs, opts?: pulumi.ComponentResourceOptions) {
    super("knative", name, args, opts);
  }
}
