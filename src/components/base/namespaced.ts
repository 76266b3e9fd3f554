import type * as pulumi from "@pulumi/pulumi";
import type { ComponentType } from "../../blueprint/spec";
import type { InputsEditor } from "../../engine/installation";
import { Namespaces } from "../namespaces/resource";
import { Component } from "./component";

/** A component that creates the shared namespaces it lives in, unless a prerequisite already has. */
export abstract class NamespacedComponent<Id extends string> extends Component<Id | "namespaces"> {
  /** @internal */
  constructor(
    type: ComponentType,
    name: string,
    args?: object,
    opts?: pulumi.ComponentResourceOptions,
    edit?: InputsEditor,
  ) {
    super(type, name, args, opts, edit);
    if (this.isRoot && this.installation.has("namespaces")) this.addChild(Namespaces, "namespaces");
  }
}
