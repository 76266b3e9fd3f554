import type * as pulumi from "@pulumi/pulumi";
import type { NotebooksSettings } from "../config/component-args";
import type { ComponentArgs } from "./component";
import { Resident } from "./namespaces";
import type { Prerequisite } from "./provides";

export interface NotebooksArgs extends NotebooksSettings, ComponentArgs {
  /** A `CertManager`, or `CertManager.existing()`. */
  certManager: Prerequisite;
  /** A `Gateway`. */
  gateway: Prerequisite;
}

/** The notebook controller, its web app, and PodDefaults. */
export class Notebooks extends Resident {
  constructor(name: string, args: NotebooksArgs, opts?: pulumi.ComponentResourceOptions) {
    super("notebooks", name, args, opts);
  }
}
