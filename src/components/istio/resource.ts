import type * as pulumi from "@pulumi/pulumi";
import { type ComponentArgs, describeExisting, NamespacedComponent, type Provides } from "../base/resource";
import type { ExistingIstioSettings, IstioSettings } from "./settings";
import { istio } from "./spec";

export interface IstioArgs extends IstioSettings, ComponentArgs {}

/** Istio's control plane and CNI. */
export class Istio extends NamespacedComponent<"istio"> {
  constructor(name: string, args: IstioArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super(istio, name, args, opts);
  }

  /** Stands for one that others installed. It is verified before use, and never changed. */
  static existing(existing: ExistingIstioSettings = {}): Provides<"istio"> {
    return describeExisting(istio, { existing });
  }
}

export type { ExistingIstioSettings, IstioSettings } from "./settings";
