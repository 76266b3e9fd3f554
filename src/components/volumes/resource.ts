import type * as pulumi from "@pulumi/pulumi";
import { type ComponentArgs, NamespacedComponent, type Prerequisite } from "../base/resource";
import { volumes } from "./spec";

export interface VolumesArgs extends ComponentArgs {
  /** A `CertManager`, or `CertManager.existing()`. */
  certManager: Prerequisite<"certManager">;
  /** A `Gateway`. */
  gateway: Prerequisite<"gateway">;
}

/** The volumes web app and the PVC viewer. */
export class Volumes extends NamespacedComponent<"volumes" | "gateway" | "certManager"> {
  constructor(name: string, args: VolumesArgs, opts?: pulumi.ComponentResourceOptions) {
    super(volumes, name, args, opts);
  }
}
