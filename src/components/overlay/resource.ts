import type * as pulumi from "@pulumi/pulumi";
import { OVERLAYS } from "../../blueprint/catalog";
import type { OverlaySettings } from "../../config/overlay";
import { type AnyComponent, Component, type ComponentArgs } from "../base/resource";

export interface OverlayArgs extends OverlaySettings, ComponentArgs {}

/** Any kustomize folder or YAML, ordered and gated by the same rules as the platform. */
export class Overlay extends Component<AnyComponent> {
  constructor(name: string, args: OverlayArgs, opts?: pulumi.ComponentResourceOptions) {
    super(OVERLAYS, name, args, opts);
  }
}

export type { OverlaySettings } from "../../config/overlay";
