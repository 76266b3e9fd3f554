import type * as pulumi from "@pulumi/pulumi";
import { type ComponentArgs, NamespacedComponent, type Prerequisite } from "../base/resource";
import type { KatibSettings } from "./settings";
import { katib } from "./spec";

export interface KatibArgs extends KatibSettings, ComponentArgs {
  /** A `CertManager`, or `CertManager.existing()`. */
  certManager: Prerequisite<"certManager">;
  /** A `Gateway`. */
  gateway: Prerequisite<"gateway">;
}

/** Katib, for tuning hyperparameters. */
export class Katib extends NamespacedComponent<"katib" | "gateway" | "certManager"> {
  constructor(name: string, args: KatibArgs, opts?: pulumi.ComponentResourceOptions) {
    super(katib, name, args, opts);
  }
}

export type { KatibSettings } from "./settings";
