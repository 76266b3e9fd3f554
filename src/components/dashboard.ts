import type * as pulumi from "@pulumi/pulumi";
import type { ComponentArgs } from "./component";
import { Resident } from "./namespaces";
import type { Prerequisite } from "./provides";

export interface DashboardArgs extends ComponentArgs {
  /** A `Profiles`. */
  profiles: Prerequisite;
}

/** The central dashboard. */
export class Dashboard extends Resident {
  constructor(name: string, args: DashboardArgs, opts?: pulumi.ComponentResourceOptions) {
    super("dashboard", name, args, opts);
  }
}
