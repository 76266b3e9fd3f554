import type * as pulumi from "@pulumi/pulumi";
import type { OverlaySettings } from "../config/component-args";
import { Component, type ComponentArgs } from "./component";

export interface OverlayArgs extends OverlaySettings, ComponentArgs {}

/** Any kustomize folder or YAML, ordered and gated by the same rules as the platform. */
export class Overlay extends Component {
  constructor(name: string, args: OverlayArgs, opts?: pulumi.ComponentResourceOptions) {
    super("overlays", name, args, opts);
  }
}
