import type * as pulumi from "@pulumi/pulumi";
import type { CertManagerSettings, ExistingSettings } from "../config/component-args";
import type { ComponentArgs } from "./component";
import { Resident } from "./namespaces";
import { describeExisting } from "./prepare";
import type { Provides } from "./provides";

export interface CertManagerArgs extends CertManagerSettings, ComponentArgs {}

/** cert-manager, and Kubeflow's self-signing ClusterIssuer. */
export class CertManager extends Resident {
  constructor(name: string, args: CertManagerArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super("certManager", name, args, opts);
  }

  /** Stands for one that others installed. It is verified before use, and never changed. */
  static existing(existing: ExistingSettings = {}): Provides {
    return describeExisting("certManager", { existing });
  }
}
