import type * as pulumi from "@pulumi/pulumi";
import { Namespaces } from "../namespaces/resource";
import { Component } from "./component";
import type { ClassType } from "./standalone";

/** A component that creates the shared namespaces it lives in, unless a prerequisite already has. */
export abstract class NamespacedComponent<Id extends string> extends Component<Id | "namespaces"> {
  /** @internal */
  constructor(type: ClassType, name: string, args?: object, opts?: pulumi.ComponentResourceOptions) {
    super(type, name, args, opts);
    if (this.isRoot && this.installation.has("namespaces")) this.addChild(Namespaces, "namespaces");
  }
}
