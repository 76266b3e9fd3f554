import type * as pulumi from "@pulumi/pulumi";
import type { ExistingSettings } from "../base";
import { describeExisting, NamespacedComponent } from "../base/resource";
import type { ComponentArgs, Prerequisite, Provides } from "../base/resource";
import type { JobSetSettings } from "./settings";
import { jobset } from "./spec";

export interface JobSetArgs extends JobSetSettings, ComponentArgs {
  /** A `Namespaces` that holds its namespace. Without one, the namespace is created. */
  namespaces?: Prerequisite<"namespaces">;
}

/** The JobSet controller, which runs Trainer's jobs. */
export class JobSet extends NamespacedComponent<"jobset"> {
  constructor(name: string, args: JobSetArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super(jobset, name, args, opts);
  }

  /** Stands for one that others installed. It is verified before use, and never changed. */
  static existing(existing: ExistingSettings = {}): Provides<"jobset"> {
    return describeExisting(jobset, { existing });
  }
}

export type { JobSetSettings } from "./settings";
