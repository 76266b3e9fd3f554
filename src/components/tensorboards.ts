import type * as pulumi from "@pulumi/pulumi";
import type { ComponentArgs } from "./component";
import { Resident } from "./namespaces";
import type { Prerequisite } from "./provides";

export interface TensorboardsArgs extends ComponentArgs {
  /** A `Gateway`. */
  gateway: Prerequisite;
}

/** The TensorBoard controller and its web app. */
export class Tensorboards extends Resident {
  constructor(name: string, args: TensorboardsArgs, opts?: pulumi.ComponentResourceOptions) {
    super("tensorboards", name, args, opts);
  }
}
