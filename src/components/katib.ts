import type * as pulumi from "@pulumi/pulumi";
import type { KatibSettings } from "../config/component-args";
import type { ComponentArgs } from "./component";
import { Resident } from "./namespaces";
import type { Prerequisite } from "./provides";

export interface KatibArgs extends KatibSettings, ComponentArgs {
  /** A `CertManager`, or `CertManager.existing()`. */
  certManager: Prerequisite;
  /** A `Gateway`. */
  gateway: Prerequisite;
}

/** Katib, for tuning hyperparameters. */
export class Katib extends Resident {
  constructor(name: string, args: KatibArgs, opts?: pulumi.ComponentResourceOptions) {
    super("katib", name, args, opts);
  }
}
