import type * as pulumi from "@pulumi/pulumi";
import type { ComponentArgs } from "../base/component";
import { NamespacedComponent } from "../base/namespaced";
import type { Prerequisite } from "../base/prerequisite";
import { dashboard } from "./spec";

export interface DashboardArgs extends ComponentArgs {
  /** A `Profiles`. */
  profiles: Prerequisite<"profiles">;
}

/** The central dashboard. */
export class Dashboard extends NamespacedComponent<"dashboard" | "gateway" | "certManager" | "dex" | "profiles"> {
  constructor(name: string, args: DashboardArgs, opts?: pulumi.ComponentResourceOptions) {
    super(dashboard, name, args, opts);
  }
}
