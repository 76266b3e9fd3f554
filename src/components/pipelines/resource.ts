import type * as pulumi from "@pulumi/pulumi";
import { type ComponentArgs, NamespacedComponent, type Prerequisite } from "../base/resource";
import { type GatewaySettings, withOrWithoutMesh } from "../gateway/provides";
import type { PipelinesSettings } from "./settings";
import { pipelines } from "./spec";

export interface PipelinesArgs extends PipelinesSettings, ComponentArgs {
  /** A `CertManager`, or `CertManager.existing()`. Required with a `Gateway`. */
  certManager?: Prerequisite<"certManager">;
  /** A `Gateway`, or with no mesh a `hostname` and a `front` to publish through. Without a `Gateway`, Pipelines is single-user. */
  gateway?: Prerequisite<"gateway"> | GatewaySettings;
}

/** Kubeflow Pipelines, with Argo and, in a mesh, metacontroller. */
export class Pipelines extends NamespacedComponent<"pipelines" | "gateway" | "certManager"> {
  constructor(name: string, args: PipelinesArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super(withOrWithoutMesh(pipelines), name, args, opts);
  }
}

export type { ObjectStoreSettings, PipelinesSettings, RetentionSettings } from "./settings";
