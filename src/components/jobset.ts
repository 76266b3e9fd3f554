import type * as pulumi from "@pulumi/pulumi";
import type { ExistingSettings, JobSetSettings } from "../config/component-args";
import type { ComponentArgs } from "./component";
import { Resident } from "./namespaces";
import { describeExisting } from "./prepare";
import type { Prerequisite, Provides } from "./provides";

export interface JobSetArgs extends JobSetSettings, ComponentArgs {
  /** A `Namespaces` that holds its namespace. Without one, the namespace is created. */
  namespaces?: Prerequisite;
}

/** The JobSet controller, which runs Trainer's jobs. */
export class JobSet extends Resident {
  constructor(name: string, args: JobSetArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super("jobset", name, args, opts);
  }

  /** Stands for one that others installed. It is verified before use, and never changed. */
  static existing(existing: ExistingSettings = {}): Provides {
    return describeExisting("jobset", { existing });
  }
}
