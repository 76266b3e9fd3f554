import type * as pulumi from "@pulumi/pulumi";
import type { NamespacesSettings } from "../config/component-args";
import type { Slot } from "../engine/names";
import { Component, type ComponentArgs } from "./component";

export interface NamespacesArgs extends NamespacesSettings, ComponentArgs {}

/** Namespaces that several components share. Make one yourself only to give it to more than one of them. */
export class Namespaces extends Component {
  constructor(name: string, args: NamespacesArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super("namespaces", name, args, opts);
  }
}

/** A component that creates the shared namespaces it lives in, unless a prerequisite already has. */
export abstract class Resident extends Component {
  /** @internal */
  constructor(slot: Slot, name: string, args?: object, opts?: pulumi.ComponentResourceOptions) {
    super(slot, name, args, opts);
    if (this.isRoot && this.installation.has("namespaces")) this.addChild(Namespaces, "namespaces");
  }
}
