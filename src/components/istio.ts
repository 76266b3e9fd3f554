import type * as pulumi from "@pulumi/pulumi";
import type { ExistingIstioSettings, IstioSettings } from "../config/component-args";
import type { ComponentArgs } from "./component";
import { Resident } from "./namespaces";
import { describeExisting } from "./prepare";
import type { Provides } from "./provides";

export interface IstioArgs extends IstioSettings, ComponentArgs {}

/** Istio's control plane and CNI. */
export class Istio extends Resident {
  constructor(name: string, args: IstioArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super("istio", name, args, opts);
  }

  /** Stands for one that others installed. It is verified before use, and never changed. */
  static existing(existing: ExistingIstioSettings = {}): Provides {
    return describeExisting("istio", { existing });
  }
}
