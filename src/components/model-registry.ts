import type * as pulumi from "@pulumi/pulumi";
import type { ModelRegistrySettings } from "../config/component-args";
import type { ComponentArgs } from "./component";
import { Resident } from "./namespaces";
import type { Prerequisite } from "./provides";

export interface ModelRegistryArgs extends ModelRegistrySettings, ComponentArgs {
  /** A `Gateway`. */
  gateway: Prerequisite;
  /** A `Profiles`, whose first profile then holds the server. */
  profiles?: Prerequisite;
}

/** Model Registry, its database and its web app. */
export class ModelRegistry extends Resident {
  constructor(name: string, args: ModelRegistryArgs, opts?: pulumi.ComponentResourceOptions) {
    super("modelRegistry", name, args, opts);
  }
}
