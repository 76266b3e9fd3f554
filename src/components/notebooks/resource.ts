import type * as pulumi from "@pulumi/pulumi";
import { type ComponentArgs, NamespacedComponent, type Prerequisite } from "../base/resource";
import type { NotebooksSettings } from "./settings";
import { notebooks } from "./spec";

export interface NotebooksArgs extends NotebooksSettings, ComponentArgs {
  /** A `CertManager`, or `CertManager.existing()`. */
  certManager: Prerequisite<"certManager">;
  /** A `Gateway`. */
  gateway: Prerequisite<"gateway">;
}

/** The notebook controller, its web app, and PodDefaults. */
export class Notebooks extends NamespacedComponent<"notebooks" | "gateway" | "certManager"> {
  constructor(name: string, args: NotebooksArgs, opts?: pulumi.ComponentResourceOptions) {
    super(notebooks, name, args, opts);
  }
}

export type { CullingSettings, GpuSettings, NotebooksSettings, TolerationGroupSettings } from "./settings";
