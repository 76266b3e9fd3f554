import type * as pulumi from "@pulumi/pulumi";
import type { ComponentArgs } from "./component";
import { Resident } from "./namespaces";
import type { Prerequisite } from "./provides";

export interface VolumesArgs extends ComponentArgs {
  /** A `CertManager`, or `CertManager.existing()`. */
  certManager: Prerequisite;
  /** A `Gateway`. */
  gateway: Prerequisite;
}

/** The volumes web app and the PVC viewer. */
export class Volumes extends Resident {
  constructor(name: string, args: VolumesArgs, opts?: pulumi.ComponentResourceOptions) {
    super("volumes", name, args, opts);
  }
}
