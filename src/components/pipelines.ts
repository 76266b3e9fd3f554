import type * as pulumi from "@pulumi/pulumi";
import type { PipelinesSettings } from "../config/component-args";
import type { ComponentArgs } from "./component";
import { Resident } from "./namespaces";
import type { Prerequisite } from "./provides";

export interface PipelinesArgs extends PipelinesSettings, ComponentArgs {
  /** A `CertManager`, or `CertManager.existing()`. */
  certManager: Prerequisite;
  /** A `Gateway`. */
  gateway: Prerequisite;
}

/** Kubeflow Pipelines, with Argo and metacontroller. */
export class Pipelines extends Resident {
  constructor(name: string, args: PipelinesArgs, opts?: pulumi.ComponentResourceOptions) {
    super("pipelines", name, args, opts);
  }
}
