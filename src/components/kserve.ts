import type * as pulumi from "@pulumi/pulumi";
import type { ComponentArgs } from "./component";
import { Resident } from "./namespaces";
import type { Prerequisite } from "./provides";

export interface KServeArgs extends ComponentArgs {
  /** A `CertManager`, or `CertManager.existing()`. */
  certManager: Prerequisite;
  /** A `Knative`. */
  knative: Prerequisite;
}

/** KServe, its runtimes and its web app. */
export class KServe extends Resident {
  constructor(name: string, args: KServeArgs, opts?: pulumi.ComponentResourceOptions) {
    super("kserve", name, args, opts);
  }
}
