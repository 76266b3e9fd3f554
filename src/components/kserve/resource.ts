import type * as pulumi from "@pulumi/pulumi";
import { type ComponentArgs, NamespacedComponent, type Prerequisite } from "../base/resource";
import { type GatewaySettings, withOrWithoutMesh } from "../gateway/provides";
import type { KServeSettings } from "./settings";
import { kserve } from "./spec";

export interface KServeArgs extends KServeSettings, ComponentArgs {
  /** A `CertManager`, or `CertManager.existing()`. */
  certManager: Prerequisite<"certManager">;
  /** A `Knative`. Without it, KServe runs in its standard mode. */
  knative?: Prerequisite<"knative">;
  /** A `Gateway`, or with no mesh a `hostname` and a `front` to publish models through. Without either, none is published. */
  gateway?: Prerequisite<"gateway"> | GatewaySettings;
}

/** KServe, its runtimes and, in a mesh, its web app. */
export class KServe extends NamespacedComponent<"kserve" | "gateway" | "certManager" | "knative"> {
  constructor(name: string, args: KServeArgs, opts?: pulumi.ComponentResourceOptions) {
    super(withOrWithoutMesh(kserve), name, args, opts);
  }
}

export type { KServeSettings } from "./settings";
