import type * as pulumi from "@pulumi/pulumi";
import type { ExistingSettings } from "../base";
import { type ComponentArgs, describeExisting, NamespacedComponent, type Provides } from "../base/resource";
import type { CertManagerSettings } from "./settings";
import { certManager } from "./spec";

export interface CertManagerArgs extends CertManagerSettings, ComponentArgs {}

/** cert-manager, and Kubeflow's self-signing ClusterIssuer. */
export class CertManager extends NamespacedComponent<"certManager"> {
  constructor(name: string, args: CertManagerArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super(certManager, name, args, opts);
  }

  /** Stands for one that others installed. It is verified before use, and never changed. */
  static existing(existing: ExistingSettings = {}): Provides<"certManager"> {
    return describeExisting(certManager, { existing });
  }
}

export type { CertManagerSettings } from "./settings";
