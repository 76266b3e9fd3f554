import type * as pulumi from "@pulumi/pulumi";
import { type ComponentArgs, NamespacedComponent, type Prerequisite } from "../base/resource";
import type { PipelinesSettings } from "./settings";
import { pipelines } from "./spec";

export interface PipelinesArgs extends PipelinesSettings, ComponentArgs {
  /** A `CertManager`, or `CertManager.existing()`. */
  certManager: Prerequisite<"certManager">;
  /** A `Gateway`. */
  gateway: Prerequisite<"gateway">;
}

/** Kubeflow Pipelines, with Argo and metacontroller. */
export class Pipelines extends NamespacedComponent<"pipelines" | "gateway" | "certManager"> {
  constructor(name: string, args: PipelinesArgs, opts?: pulumi.ComponentResourceOptions) {
    super(pipelines, name, args, opts);
  }
}

export type { ObjectStoreSettings, PipelinesSettings } from "./settings";
