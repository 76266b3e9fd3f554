import type * as pulumi from "@pulumi/pulumi";
import type { ComponentArgs } from "../base/component";
import { NamespacedComponent } from "../base/namespaced";
import type { Prerequisite } from "../base/prerequisite";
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
