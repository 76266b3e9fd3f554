import type * as pulumi from "@pulumi/pulumi";
import { type ComponentArgs, NamespacedComponent, type Prerequisite } from "../base/resource";
import { kserve } from "./spec";

export interface KServeArgs extends ComponentArgs {
  /** A `CertManager`, or `CertManager.existing()`. */
  certManager: Prerequisite<"certManager">;
  /** A `Knative`. Without it, KServe runs in its standard mode. */
  knative?: Prerequisite<"knative">;
  /** A `Gateway`. Required without `knative`. */
  gateway?: Prerequisite<"gateway">;
}

/** KServe, its runtimes and its web app. */
export class KServe extends NamespacedComponent<"kserve" | "gateway" | "certManager" | "knative"> {
  constructor(name: string, args: KServeArgs, opts?: pulumi.ComponentResourceOptions) {
    super(kserve, name, args, opts);
  }
}
