import type * as pulumi from "@pulumi/pulumi";
import { Component, type ComponentArgs } from "../base/component";
import type { NamespacesSettings } from "./settings";
import { namespaces } from "./spec";

export interface NamespacesArgs extends NamespacesSettings, ComponentArgs {}

/** Namespaces that several components share. Make one yourself only to give it to more than one of them. */
export class Namespaces extends Component<"namespaces"> {
  constructor(name: string, args: NamespacesArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super(namespaces, name, args, opts);
  }
}

export type { NamespacesSettings } from "./settings";
