import type * as pulumi from "@pulumi/pulumi";
import type { ProfilesSettings } from "../config/component-args";
import type { ComponentArgs } from "./component";
import { Resident } from "./namespaces";
import type { Prerequisite } from "./provides";

export interface ProfilesArgs extends ProfilesSettings, ComponentArgs {
  /** A `Gateway`. */
  gateway: Prerequisite;
  /** A `Dex`, whose first user then owns the example profile. */
  dex?: Prerequisite;
  /** A `Kueue`. Required for a profile with a `clusterQueue`. */
  kueue?: Prerequisite;
  /** A `Notebooks`. Required for a profile with a `pipelinesToken`. */
  notebooks?: Prerequisite;
  /** A `Pipelines`. Required for a profile with a `pipelinesToken`. */
  pipelines?: Prerequisite;
}

/** The profile controller, and users' namespaces. */
export class Profiles extends Resident {
  constructor(name: string, args: ProfilesArgs, opts?: pulumi.ComponentResourceOptions) {
    super("profiles", name, args, opts);
  }
}
