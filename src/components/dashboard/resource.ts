import type * as pulumi from "@pulumi/pulumi";
import { type ComponentArgs, NamespacedComponent, type Prerequisite } from "../base/resource";
import type { DashboardSettings } from "./settings";
import { dashboard } from "./spec";

export interface DashboardArgs extends DashboardSettings, ComponentArgs {
  /** A `Profiles`. */
  profiles: Prerequisite<"profiles">;
}

/** The central dashboard. */
export class Dashboard extends NamespacedComponent<"dashboard" | "gateway" | "certManager" | "dex" | "profiles"> {
  constructor(name: string, args: DashboardArgs, opts?: pulumi.ComponentResourceOptions) {
    super(dashboard, name, args, opts);
  }
}

export type { DashboardSettings, LinkSettings } from "./settings";
